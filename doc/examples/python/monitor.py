import sys

import cairn


def report(event: cairn.Event) -> None:
    print(f"step {event['step']}: mean {event['values'].mean():g}", file=sys.stderr)


with cairn.Node() as node:
    endings: list[str | None] = []
    node.handler(report, name="readings").on_hangup(endings.append)
    print(node.contact, flush=True)
    node.wait(lambda: endings)
