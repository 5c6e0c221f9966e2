"""Takes a picture of `threadtree ui` on the demo's conversation: `screenshot_ui.py FILE [light|dark]`."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
from playwright.sync_api import sync_playwright
from rich.console import Console

from threadtree.client import Client
from threadtree.server.cli.demo.tour import tour


async def prepare(db: Path) -> None:
    await tour(db, Console(file=io.StringIO()))
    async with Client.spawn(db=db) as client:
        fork, main = sorted((await client.thread_list()).data, key=lambda thread: thread.forked_from_id is None)
        assert fork.forked_at_item_id
        await client.thread_name_set(thread_id=fork.id, name="Side question")
        await client.item_label_set(thread_id=main.id, item_id=fork.forked_at_item_id, label="diagnosis")
        await client.thread_policy_set(thread_id=main.id, context_window=2_400)


def photograph(link: str, file: str, dark: bool) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 800}, color_scheme="dark" if dark else "light")
        page.goto(link)
        page.locator(".thread", has_not_text="Side question").click()
        page.locator("#chart .compaction").wait_for(state="attached")
        page.locator('article[data-type="agentMessage"]').last.click()
        page.screenshot(path=file)


if __name__ == "__main__":
    os.environ["THREADTREE_OFFLINE"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "demo.db"
        anyio.run(prepare, database)
        command = [sys.executable, "-m", "threadtree.server", "ui", "--no-open", "--db", str(database)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                photograph(server.stdout.readline().split()[1], sys.argv[1], sys.argv[2:] == ["dark"])
            finally:
                server.terminate()
