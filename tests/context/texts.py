"""One sample of each kind of text that a context holds."""

import base64
import json
import random
import uuid

_random = random.Random(0)
_CODE = '''
def merge_ranges(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the ranges that touch."""
    merged = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged

export async function loadSettings(settingsPath: string): Promise<Settings> {
	const rawText = await fs.readFile(settingsPath, "utf8");
	return { ...DEFAULT_SETTINGS, ...JSON.parse(rawText) };
}
'''
TEXTS = {
    "english": "The build failed again this morning, so I looked at the log and found that the database was not ready "
    "when the tests began. Could you make the script wait for it, and then tell me whether anything else depends on "
    "the order in which the services start? I would rather not change the configuration unless we have to.",
    "code": _CODE,
    "json": json.dumps(
        [{"id": str(uuid.UUID(int=_random.getrandbits(128))), "status": "open", "size": n * 977} for n in range(20)]
    ),
    "punctuation": '| - | + |\n| * | ? |\n{"a":[{},[]],"b":[[],{"c":""}]}\nif (!(a && b)) { return [...c]; }\n' * 5,
    "hex": _random.randbytes(600).hex(),
    "base64": base64.b64encode(_random.randbytes(900)).decode(),
    "numbers": " ".join(str(_random.randrange(10 ** _random.randrange(1, 7))) for _ in range(200)),
    "chinese": "今天早上构建又失败了。我查看了日志之后发现测试开始的时候数据库还没有准备好。"
    "请让脚本先等待数据库启动。然后告诉我还有哪些地方依赖服务的启动顺序。",
    "japanese": "今朝ビルドが失敗しました。ログを見ると、テストの開始時にデータベースの準備ができていませんでした。",
    "korean": "오늘 아침에 빌드가 또 실패했습니다. 로그를 보니 테스트가 시작될 때 데이터베이스가 준비되지 않았습니다.",
    "russian": "Сегодня утром сборка снова упала. Я посмотрел журнал и увидел, что база данных не была готова, когда "
    "начались тесты. Можешь сделать так, чтобы скрипт её дожидался, и сказать, что зависит от порядка запуска?",
    "emoji": "😀🎉🚀🔥👍🏽🧪🐛✅❌🤔🙈🦀📦🛠️👩‍💻🇳🇱🥳🫠💡🌍",
}
