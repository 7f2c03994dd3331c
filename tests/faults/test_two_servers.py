"""Two app processes on one database and one image folder."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select

from benchmarks.harness import Server
from niceai.store.tables import Read
from niceai.study import settings
from niceai.study.actor import SYSTEM
from niceai.study.reading import assignments
from tests.builders import add_case, add_user
from tests.http_reader import HttpReader, entry

READERS, CASES = 20, 8


def test_twenty_readers_lose_and_double_nothing(study):
    settings.change(study, SYSTEM, repeat_share=0)
    people = [add_user(study, f"reader-{number}") for number in range(READERS)]
    for _ in range(CASES):
        add_case(study)
    assignments.assign(study, SYSTEM, "C", [person.name for person in people])

    def read_all(number):
        near, far = urls[number % 2], urls[1 - number % 2]
        reader = HttpReader(near, people[number].name)
        sent = {}
        with ThreadPoolExecutor(2) as both:
            for token in reader.tokens:
                assert reader.http.get(f"{far}/reading/images/{token}").content[:2] == b"\xff\xd8"
                # As when a proxy gives up on one server and the browser sends to the other.
                read = entry(token)
                assert all(both.map(reader.send, urls, [read, read]))
                sent[read["key"]] = people[number].id
        return sent.items()

    with (
        Server(study.folder) as one,
        Server(study.folder) as two,
        ThreadPoolExecutor(READERS) as pool,
    ):
        urls = [one.url, two.url]
        sent = dict(pair for pairs in pool.map(read_all, range(READERS)) for pair in pairs)
    with study.read() as session:
        reads = session.scalars(select(Read)).all()
    assert {read.submission: read.user_id for read in reads} == sent
    assert len(reads) == len({(read.user_id, read.case_pk) for read in reads}) == READERS * CASES
