import asyncio
import mimetypes
from contextlib import closing

import httpx

from hoptrail.server import pool as pools
from hoptrail.server.guard import Access
from hoptrail.server.http import application

EXPECTED = {
    "/": "text/html",
    "/page/index.html": "text/html",
    "/page/main.js": "text/javascript",
    "/page/vendor/dagre.js": "text/javascript",
    "/page/base.css": "text/css",
    "/page/icon.svg": "image/svg+xml",
    "/page/vendor/dagre.LICENSE.txt": "text/plain",
}


def test_the_pages_media_types_do_not_depend_on_the_platform(monkeypatch):
    async def media_types(app):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            replies = {path: await client.get(f"http://localhost{path}") for path in EXPECTED}
        return {path: r.headers["Content-Type"].partition(";")[0] for path, r in replies.items()}

    mimetypes.init()
    for suffix in (".html", ".js", ".css", ".svg", ".txt"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "application/x-from-the-registry")
    assert mimetypes.guess_type("main.js")[0] == "application/x-from-the-registry"
    monkeypatch.setattr(pools, "can_fork", lambda: False)
    with closing(pools.Pool(None, 1, 1, 0)) as pool:
        app = application(pool, {"corrections_apply": False}, Access(), None)
        assert asyncio.run(media_types(app)) == EXPECTED
