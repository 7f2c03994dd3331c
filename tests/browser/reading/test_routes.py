import httpx

from niceai.web.reading.routes import LARGEST_BODY
from tests.http_reader import HttpReader, entry


def test_the_routes_refuse_what_the_room_would_never_send(new_job):
    job = new_job(cases=1)
    url = f"{job.server.url}/reading"
    reader = HttpReader(job.server.url, job.reader.name)
    [token] = reader.tokens
    image = reader.http.get(f"{url}/images/{token}")
    assert (image.headers["content-type"], image.headers["cache-control"]) == (
        "image/jpeg",
        "no-store",
    )

    for body in (b"", b"{}", b"\xff", b"[" * 100_000, b" " * (LARGEST_BODY + 1)):
        assert reader.http.post(f"{url}/reads", content=body).status_code == 422
    another_tab = {"x-reader": "somebody else"}
    assert (
        reader.http.post(f"{url}/reads", json=[entry(token)], headers=another_tab).status_code
        == 401
    )
    assert httpx.get(f"{url}/images/{token}", trust_env=False).status_code == 401
    colleague = HttpReader(job.server.url, job.add_reader().name)
    assert colleague.http.get(f"{url}/images/{token}").status_code == 422
    assert job.reads() == []
