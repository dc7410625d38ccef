"""CSV files as people save them."""

import math

import pytest
from numpy.testing import assert_equal

from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.csv_tables import CsvOptions, parse_csv, read_csv

CLEAN = {"part": ["bolt", "nut, M4"], "count": [3, 1200], "size": [2.5, -0.125]}


def parsed(text, **options):
    return {column.name: cells for column, cells in parse_csv(text, CsvOptions(**options)).items()}


@pytest.mark.parametrize(
    "text",
    [
        'part,count,size\nbolt,3,2.5\n"nut, M4",1200,-0.125',
        "\ufeffpart;count;size\r\nbolt;3;2,5\r\nnut, M4;1200;-0,125\r\n",
        "part\tcount\tsize\rbolt\t3\t2.5\rnut, M4\t1,200\t−0.125\r",
        "part;count;size\n;-;-\nbolt;3;2,5\nnut, M4;1200;-0,125\nTotal;1203;\n",
        "part;count;size\nbolt;3;2,5\nnut,\xa0M4;1\u202f200;-0,125\n",
        "sep=;\npart;count;size\nbolt;3;2,5\nnut, M4;1.200;-1,25E-01\n",
        "Parts, by size\n\npart;count;size\n;;\nbolt;3;2,5\n\nnut, M4;1\xa0200;-0,125\n;;\n",
        'Parts,,,\nSaved:,today,,\n,,,\npart,count,size,\nbolt,3,"2,5",\n"nut, M4",1200,"-0,125",',
        'Parts, by size, in stock\n\n part , count, size\nbolt , 3, 2.5\n "nut, M4", 1200, -.125',
    ],
)
def test_every_form_gives_the_same_table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert parsed(read_csv(tmp_path / "t.csv")) == CLEAN


def test_the_types_of_columns():
    text = ",n,big,gaps,ok,code\n0,1,12345678901,N/A,TRUE,'-A\n1,2,1,4,false\n"
    columns = parse_csv(text, CsvOptions())
    assert [str(column.dtype) for column in columns] == "s32 s32 s64 f64 bool string".split()  # noqa: SIM905
    assert_equal(list(columns.values())[3:], [[math.nan, 4], [True, False], ["-A", ""]])
    assert next(iter(columns)).name == "column_1"
    assert parsed("Mo\u0308we\n1") == {"Möwe": [1]}
    assert parsed("a,b\n") == {"a": [], "b": []}
    assert parsed("name\nSmith, Jo\nLee\nKim\n") == {"name": ["Smith, Jo", "Lee", "Kim"]}


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("a;b\n1;1,234", "line 2: '1,234' is 1234 with.*set decimal", {"decimal": ","}, [1.234]),
        ("a;b\n1;1.234", "line 2: '1.234' is 1.234 with", {"decimal": ","}, [1234]),
        ("a,b\n1,2\n2,x", "line 3: 'x' is no number.*'b'", {"text_columns": ("b",)}, ["2", "x"]),
        ("My, title\na,b\n1,2\n3,4", "line 2: 'a' is no.*header_line", {"header_line": 2}, [2, 4]),
        ("b\n1,5\n2,5", "line 2 would be the header", {"delimiter": ";"}, [1.5, 2.5]),
    ],
)
def test_an_ambiguous_file_gets_a_message_whose_fix_works(text, message, options, expected):
    with pytest.raises(MediaError, match=message):
        parsed(text)
    assert parsed(text, **options)["b"] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n\n", "it has no header"),
        (b"1,2\n3,4\n", "line 1 would be the header"),
        (b"a,b\nx,1\ny,2\nSaved today\n", "line 4 holds only 'Saved today'"),
        (b"a,a\n1,2\n", "two columns 'a'"),
        (b"a,b\n1,x\n2,y,z\n3,w\n", "line 3 has more cells.*'z'"),
        (b'a,b\n1,"x\n2,y\n', "line 2 opens a quote"),
        ("a,b\n1,é\n".encode("cp1252"), "line 2 is not UTF-8"),
        ("a,b\n".encode("utf-16-le"), "CSV UTF-8"),
        pytest.param(b"a\n" + b"1\n" * 2**22, "the limit of 8 MB", id="long"),
        pytest.param(b",".join(b"c%d" % i for i in range(1001)), "limit of 1,000", id="wide"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(MediaError, match=message):
        parsed(read_csv(tmp_path / "t.csv"))
