// Prints what Pi finds in a session file.
import { SessionManager } from "@mariozechner/pi-coding-agent";

const session = SessionManager.open(process.argv[2]);
const entries = session.getEntries();
console.log(
  JSON.stringify({
    name: session.getSessionName(),
    messages: session.buildSessionContext().messages,
    labels: entries.map((entry) => session.getLabel(entry.id)).filter(Boolean),
    roots: session.getTree().length,
  }),
);
