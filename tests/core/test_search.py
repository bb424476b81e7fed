import time

import pytest

from handrail.core import clock
from handrail.core.search import fts, periods, tables, words
from handrail.core.search.query import Query
from handrail.core.sqlite_index import Index


class Texts(Index):
    VERSION = 1
    SCHEMA = "CREATE TABLE texts (n INTEGER PRIMARY KEY);\n" + tables.schema("texts")

    def refresh(self):
        pass


@pytest.fixture
def ranked(tmp_path):
    def ranked(query, *texts, times=None):
        """The numbers of the texts that match, the best first."""
        with Texts(str(tmp_path), "texts") as index:
            with index.writing() as db:
                for n, text in enumerate(texts):
                    db.execute("INSERT INTO texts VALUES (?)", (n,))
                    tables.add(db, n, words.of_text(text), "text", times[n] if times else "")
            search = fts.Search(Query(query), 8)
            found = search.within(index, "1")
        scored = zip(search.scores(found), found, strict=True)
        return [match.n for _, match in sorted(scored, key=lambda pair: -pair[0])]

    return ranked


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("合計", "合計は整数のセントで保存する"),
        ("セント", "合計は整数のｾﾝﾄで保存する"),
        ("整数", "总额以整数分存储"),
        ("猫", "我喜欢小猫"),
        ("합계", "합계는 정수 센트로 저장한다"),
        ("합계를", "합계는 정수 센트로 저장한다"),
        ("จำนวนเต็ม", "ยอดรวมเก็บเป็นจำนวนเต็มสตางค์"),
        ("ไป", "เขาไปแล้ว"),
        ("postgres", "数据库使用Postgres存储"),
        ("Redis", "캐시는Redis에 둔다"),
        ("resume", "Le résumé"),
        ("ŁÓDŹ", "the lodz office"),
        ("STRASSE", "Straße"),
        ("ИТОГИ", "Итоги хранятся"),
        ("योग", "कुल योग पूर्णांक"),
        ("read timeout", "set `readTimeout`"),
        ("github", "on GitHub"),
        ("GitHub", "on github"),
        ("fixing", "Fixed it"),
        ("who wrote it", "I write"),
        ("auth", "authentication"),
        ("3fa9c1b", "in 3fa9c1b77e02"),
        ("before", "before"),
        ('"zebra" OR (NEAR* \ud800', "a zebra"),
    ],
)
def test_a_word_is_found_in_any_script(ranked, query, text):
    others = ["計画を合わせる", "정상 계산", "เก็บข้อมูล", "कुल याग", "something else"]
    assert ranked(query, text, *others) == [0]


@pytest.mark.parametrize("query", ["", "?!", "okapi", "zeb"])
def test_nothing_else_is_found(ranked, query):
    assert ranked(query, "a zebra") == []


def test_words_that_stand_together_beat_the_same_words_apart(ranked):
    filler = " filler" * 200
    apart, together = f"{filler} retry {filler} budget", f"{filler} {filler} budget for a retry"
    assert ranked("retry budget", apart, together, f"{filler * 2} retry") == [1, 0, 2]


def test_a_named_day_lifts_what_was_said_then(ranked):
    times = ["2026-03-20T12:00:00.000Z", "2026-03-02T12:00:00.000Z", "2026-03-05T12:00:00.000Z"]
    assert ranked("cache on 2 March 2026", *["the cache"] * 3, times=times) == [1, 2, 0]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("on 2026-02-28", ("2026-02-28", "2026-03-01")),
        ("May 8th, 2023", ("2023-05-08", "2023-05-09")),
        ("the 8th of May", ("2025-05-08", "2025-05-09")),
        ("in December", ("2025-12-01", "2026-01-01")),
        ("July 2023", ("2023-07-01", "2023-08-01")),
        ("Yesterday", ("2026-01-06", "2026-01-07")),
        ("last week", ("2025-12-29", "2026-01-05")),
        ("last month", ("2025-12-01", "2026-01-01")),
        ("on Wednesday", ("2025-12-31", "2026-01-01")),
        ("it may need -march", None),
    ],
)
def test_dates_in_a_query(text, days):
    wednesday = int(time.mktime((2026, 1, 7, 12, 0, 0, 0, 0, -1))) * 1000
    period = periods.named(text, wednesday)
    assert (period and tuple(clock.local(clock.iso(ms))[:10] for ms in period[:2])) == days


@pytest.mark.parametrize("filler", ["Nothing here. ", "無関係な文です。"])
def test_an_excerpt_is_where_the_words_are(filler):
    text = f"A cache. {filler * 90}The cache was stale.{filler * 90}"
    shown = Query("stale caches").excerpt(text, 100)
    assert "The cache was stale." in shown
    assert (shown[0], shown[-1]) == ("…", "…")
    assert len(shown) <= 100
