import csv
import gzip
import io
import subprocess
import sys
import textwrap

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mrlib import datasets
from mrlib.datasets import DataError, read_fasta, read_lines, read_links, read_ratings, text


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(content):
        path = tmp_path_factory.getbasetemp() / "my file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


MARKET = "%%MatrixMarket matrix coordinate"


def rows(table):
    return list(table.itertuples(index=False, name=None))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_lines(saved, pack, ending, encoding):
    content = pack(f"José’s café{ending}{ending}  is shut {ending}".encode(encoding))
    assert read_lines(saved(content)) == [(1, "José’s café"), (2, ""), (3, "  is shut ")]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Jiří Dvořák", "cp1250"),
        ("Иван Петров", "cp1251"),
        ("山田太郎 さん", "cp932"),
        ("Ayşe Yılmaz", "cp1254"),
        ("Γιώργος Παπαδόπουλος", "cp1253"),
        ("שרה לוי", "cp1255"),
    ],
)
@pytest.mark.parametrize("classmates", [0, 300, 30_000])
def test_other_code_pages(saved, name, encoding, classmates):
    others = "Ann Smith,1\n" * classmates
    content = f"student,points\n{others}{name},2\n{others}"
    assert text.read_text(saved(content.encode(encoding))) == content


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(saved, encoding):
    content = "plain words\n" * 50_000 + "José García"
    assert read_lines(saved(content.encode(encoding)))[-1] == (50_001, "José García")


@given(st.lists(st.text("ACGTN", max_size=30), min_size=1), st.integers(1, 9))
def test_fasta_wrapped_at_any_width(saved, sequences, width):
    records = [(f"gene {n}", sequence) for n, sequence in enumerate(sequences)]
    lines = ["; a comment"]
    for name, bases in records:
        lines += [f">{name}", *(bases[i : i + width].lower() for i in range(0, 30, width))]
    assert read_fasta(saved("\r\n".join(lines))) == records


@given(st.lists(st.text("ACGTN", max_size=30), min_size=1), st.integers(1, 40), st.data())
def test_fastq_with_any_qualities(saved, sequences, width, data):
    records, lines = [(f"read {n}", bases) for n, bases in enumerate(sequences)], []
    for name, bases in records:
        qualities = data.draw(st.text("@+>#;I", min_size=len(bases), max_size=len(bases)))
        lines += [f"@{name}", *textwrap.wrap(bases, width), "+", *textwrap.wrap(qualities, width)]
    assert read_fasta(saved("\r\n".join(lines))) == records


@pytest.mark.parametrize("word", ["cafe", "café"])
@pytest.mark.parametrize("reset", ["\x1b[0m", "\x1b(B\x1b[m"])
def test_a_log_with_terminal_colours(saved, word, reset):
    line = f"\x1b[31mERROR{reset} {word}"
    assert read_lines(saved(f"{line}\n" * 2)) == [(1, line), (2, line)]


def test_bundled_data_needs_no_detection():
    code = "import sys, mrlib; mrlib.datasets.lambda_phage(); assert 'chardet' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "content",
    [
        "1\t2\n2\t30\n",
        "  1   2\n\n2\t30 \n",
        "1, 2\n,\n2, 30",
        '"1";"2"\r\n"2";"30"\r\n',
        "# Nodes: 3, edges: 2\n# FromNodeId\tToNodeId\n1\t2\n#1\t9\n2\t30\n",
        "% asym\n1 2 0.5\n2 30 1\n",
        "1 2 {}\n2 30 {}\n",
        "My web\n\nCiting paper,Cited paper\n1,2\n2,30\n",
        "sep=;\nSource;Target;\n1;2;\n;;\n2;30;\n",
        ",target,source\n0,2.0,1\n1,30.0,2\n",
        "source,target\n1,2\nsource,target\n2,30\n",
        ",follower,followee\n0,1,2\n1,2,30\n",
        ",ego,alter\n0,1,2\n1,2,30\n",
        "ego,alter,weight\n1,2,7\n2,30,7\n",
        "% asym posweighted\n1 2 5\n2 30 1\n",
        f"{MARKET} pattern general\n%note\n30 30 2\n1 2\n2 30\n",
        f"{MARKET} integer general\n30 30 2\n1 2 1\n2 30 4\n",
        "1 -> 2\n2 -> 30\n",
    ],
)
def test_numbered_links(saved, content):
    assert rows(read_links(saved(content))) == [(1, 2), (2, 30)]


@pytest.mark.parametrize(
    "links",
    [
        [("NaN", "Null"), ("C#", "NA"), ("#P", "None")],
        [("%C3%89ire", "Paris,_Texas"), ("#", "%")],
        [("#a", "#b"), ("#b", "#a")],
        [("page1", "page2"), ("home", "page3")],
        [("1984", "1985"), ("1985", "George Orwell"), ("007", "7")],
        [('"Weird Al" Yankovic', "Polka"), ('"Heroes', '12" single')],
    ],
)
@pytest.mark.parametrize("header", ["", "# A comment\n", "from\tto\n"])
def test_titles_stay_as_typed(saved, header, links):
    assert rows(read_links(saved(header + "\n".join(map("\t".join, links))))) == links


@pytest.mark.parametrize(
    "header",
    [
        *("page,links_to", "follower,followee", "Page,Link", "user,friend", "fromUrl,toUrl"),
        *("parent,child", "node_1,node_2", "Person A,Person B"),
    ],
)
def test_a_header_above_titles_is_no_link(saved, header):
    assert rows(read_links(saved(f"{header}\nAnn,Bo\nBo,Cy\n"))) == [("Ann", "Bo"), ("Bo", "Cy")]


@pytest.mark.parametrize("names", [["follower", "followee"], ["ego", "alter"]])
@pytest.mark.parametrize("links", [[("Ann", "Bo"), ("Bo", "Cy")], [(7, 8), (8, 9)]])
def test_a_data_frames_index_is_no_page(saved, names, links):
    assert rows(read_links(saved(pd.DataFrame(links, columns=names).to_csv()))) == links


@pytest.mark.parametrize("pages", ["1 2 3 4", "A B C D", "Rome Oslo Bern Riga"])
@pytest.mark.parametrize(
    "layout",
    [
        "{0} {1} {2} {3}\n{1} {2}\n{2} {0}\n{3}\n",
        "# by networkx\n{0}\t{1}\t{2}\t{3}\n{1}\t{2}\n{2}\t{0}\n",
        "{0};{1};{2};{3}\n{1};{2}\n{2};{0}\n",
        "{0},{1},{2},{3}\n{1},{2},,\n{2},{0},,\n",
        "{0}\t{1},{2},{3}\n{1}\t{2}\n{2}\t{0}\n{3}\t\n",
        "{0}\t{1} {2} {3}\n{1}\t{2}\n{2}\t{0}\n",
        "user\tfriends\n{0}\t{1},{2},{3}\n{1}\t{2}\n{2}\t{0}\n",
        "{0}: {1} {2} {3}\n{1}: {2}\n\n{2}: {0}\n{3}:\n",
        "{0}: {1} {2} {3} -1\n{1}: {2} -1\n{2}: {0} -1\n{3}: -1\n",
        "{0} {1},{2},{3}\n{1} {2}\n{2} {0}\n{3}\n",
        "{0} -> {1}, {2}, {3}\n{1} -> {2}\n{2} -> {0}\n",
        "{0}\t['{1}', '{2}', '{3}']\n{1}\t['{2}']\n{2}\t['{0}']\n{3}\t[]\n",
        "{0}\t{{'{1}': 1, '{2}': 1, '{3}': 2}}\n{1}\t{{'{2}': 1}}\n{2}\t{{'{0}': 1}}\n",
    ],
)
def test_adjacency_lists(saved, pages, layout):
    a, b, c, d = (int(page) if page.isdigit() else page for page in pages.split())
    expected = [(a, b), (a, c), (a, d), (b, c), (c, a)]
    assert rows(read_links(saved(layout.format(a, b, c, d)))) == expected


@pytest.mark.parametrize(
    "content",
    [
        f"{MARKET} pattern symmetric\n3 3 3\n2 1\n3 2\n3 3\n",
        f"{MARKET} real symmetric\n3 3 3\n2 1 .5\n3 2 1e-3\n3 3 2\n",
        "% sym unweighted\n1 2\n2 3\n3 3\n",
        "# Undirected graph: friends\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t3\n3\t3\n",
        "Source,Target,Type,Id,Label,Weight\n1,2,Undirected,0,,1\n2,3,Directed,1,,1\n"
        "3,2,Directed,2,,1\n3,3,Undirected,3,,1\n",
    ],
)
def test_an_undirected_link_goes_both_ways_once(saved, content):
    assert sorted(rows(read_links(saved(content)))) == [(1, 2), (2, 1), (2, 3), (3, 2), (3, 3)]


@pytest.mark.parametrize(
    ("content", "listed", "choice"),
    [
        ("0,7,8\n1,8,9\n", "0: '0', 1: '7', 2: '8'", {"source": 1, "target": 2}),
        ("7 8 3\n8 9 1\n", "0: '7', 1: '8', 2: '3'", {"source": 0, "target": 1}),
        ("row,a,b\n1,7,8\n2,8,9\n", "0: 'row', 1: 'a'", {"source": "a", "target": "B"}),
        ("row,a,b\n1,7,8\n2,8,9\n", "0: 'row', 1: 'a'", {"source": 1, "target": 2}),
        ("from_id,from_name,to_id\n7,x,8\n8,y,9\n", "1: 'from_name'", {"source": "from_id"}),
    ],
)
def test_links_that_could_be_in_several_columns(saved, content, listed, choice):
    with pytest.raises(DataError, match=f"{listed}.*source= and target="):
        read_links(saved(content))
    assert rows(read_links(saved(content), **choice)) == [(7, 8), (8, 9)]


def test_lists_of_one_length_must_be_called_lists(saved):
    path = saved("1 2 3\n2 3 1\n")
    with pytest.raises(DataError, match="adjacency=True"):
        read_links(path)
    assert rows(read_links(path, adjacency=True)) == [(1, 2), (1, 3), (2, 3), (2, 1)]


@pytest.mark.parametrize(
    "links",
    [
        [("Paris", "Paris, Texas"), ("Paris, Texas", "Texas"), ("Texas", "Paris")],
        [("New York", "New Jersey"), ("Boston", "New York")],
        [("Category: Maps", "Atlas"), ("Category: Maps", "Globe")],
        [("Star Wars: A New Hope", "Lucas"), ("Alien: Covenant", "Scott")],
        [("http://a.example:80", "http://b.example")],
    ],
)
def test_titles_are_not_taken_for_lists(saved, links):
    assert rows(read_links(saved("\n".join(map("\t".join, links))))) == links


@pytest.mark.parametrize("adjacency", [False, True])
def test_a_space_in_each_first_title_makes_no_list(saved, adjacency):
    links = read_links(saved("New York,Boston\nLos Angeles,Denver\n"), adjacency=adjacency)
    assert rows(links) == [("New York", "Boston"), ("Los Angeles", "Denver")]


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!"])
def test_a_spreadsheets_error_is_no_comment(saved, error):
    assert rows(read_links(saved(f"1,2\n{error},3\n"))) == [("1", "2"), (error, "3")]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("source,target\n(id),(id)\n1,2\n2,3\n", 2),
        ("source,target\n1,2\n2,3\nTotal,2\n", 4),
        ("1 2\n2 {}\n3 {}\n2 1\n3 {}\n", 2),  # networkx's multi-line lists
    ],
)
def test_a_row_that_only_looks_like_a_link_is_refused(saved, content, line):
    with pytest.raises(DataError, match=f"line {line}: expected"):
        read_links(saved(content))


def test_one_title_typed_two_ways_is_one_page(saved):
    links = read_links(saved("São Paulo,Rio\nRio,Sa\u0303o\xa0Paulo\n"))
    assert rows(links) == [("São Paulo", "Rio"), ("Rio", "São Paulo")]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", [True, False])
def test_foldoc_survives_being_saved(saved, separator, header):
    links = datasets.foldoc()
    content = links.to_csv(sep=separator, header=header, index=False)
    assert rows(read_links(saved(content))) == rows(links)


@pytest.mark.parametrize(
    "content",
    [
        "item,rating\nCafé,4.5\nNaN,3\n",
        "Café\t4.5\nNaN\t3\n",
        "Our survey;\n;\nHotel;Stars\nCafé;4,5\nNaN;3\n;\n".encode("cp1252"),
        "Rating\tProduct name\r\n4.5\tCafé\r\n3\tNaN\r\n".encode("utf-16"),
        '# by Ann, in May\nuserId,movieId,rating,timestamp\n1,Café,"4,5",9\n# so, far\n2,NaN,3,9\n',
        "Café;4,5\nNaN;3\n\xa0;\n",
        "Lieu,Avis\nCafé,4.5\nNaN,3\n",
    ],
)
def test_ratings(saved, content):
    assert rows(read_ratings(saved(content))) == [("Café", 4.5), ("NaN", 3)]


REVIEWS = st.text('ab ,;"\n#%1', max_size=20).map(lambda words: f"{words}x".strip())


@example([("1\n%x", 1), ("1\nx", 1), (",x", 1)], ",")
@example([("x", 1), ("# \nx", 1)], ",")
@example([(";\n%x", 1)], ",")
@given(st.lists(st.tuples(REVIEWS, st.integers(1, 5)), min_size=1), st.sampled_from(",;\t"))
def test_any_review_survives_a_spreadsheet(saved, reviews, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("Review", "Rating"), *reviews])
    table = read_ratings(saved(file.getvalue()))
    assert (rows(table), table.rating.dtype) == (reviews, "int64")


def test_a_workbook(tmp_path):
    table = pd.DataFrame({"Rating": [4.5, 3], "Item": ["NA", "Café"]})
    table.to_excel(tmp_path / "r.xlsx", startrow=2, startcol=1, index=False)
    assert rows(read_ratings(tmp_path / "r.xlsx")) == [("NA", 4.5), ("Café", 3)]


def test_columns_can_be_named(saved):
    path = saved("Taster,Wine name,Points given\nAnn,Rioja,88\n")
    assert rows(read_ratings(path, item="Wine name", rating="points given")) == [("Rioja", 88)]
    with pytest.raises(DataError, match=r"line 1: .* item= and rating="):
        read_ratings(path)


@pytest.mark.parametrize("separator", ["\t", "::", ","])
def test_movielens(saved, separator):
    content = "196 242 3 881250949\n186 302 4.5 891717742\n".replace(" ", separator)
    assert rows(read_ratings(saved(content))) == [(242, 3), (302, 4.5)]


@pytest.mark.parametrize(
    "header", ["user,movie,rating", ",shop,rating", "review,hotel,stars", "title,item,rating"]
)
def test_the_item_is_the_only_column_that_could_be(saved, header):
    assert rows(read_ratings(saved(f"{header}\n1,Ritz,4\n"))) == [("Ritz", 4)]


@pytest.mark.parametrize(
    "header", ["app,title,rating", "shop,title,rating", "lecturer,course,score", "x,score,stars"]
)
def test_ratings_that_could_be_in_several_columns(saved, header):
    path, names = saved(f"{header}\nMaps,2,4\n"), header.split(",")
    with pytest.raises(DataError, match=f"0: '{names[0]}', 1: '{names[1]}'.*item= and rating="):
        read_ratings(path)
    assert rows(read_ratings(path, item=names[0], rating=names[2])) == [("Maps", 4)]
    assert rows(read_ratings(path, item=0, rating=2)) == [("Maps", 4)]


def test_ratings_with_no_header_are_taken_by_position(saved):
    path = saved("1,7,4\n2,8,5\n")
    with pytest.raises(DataError, match="0: '1', 1: '7', 2: '4'"):
        read_ratings(path)
    assert rows(read_ratings(path, item=1, rating=2)) == [(7, 4), (8, 5)]


def test_unrated_rows_are_left_out_aloud(saved):
    with pytest.warns(UserWarning, match=r"line 3: no rating.*: 2"):
        assert rows(read_ratings(saved("item,rating\n7,1\n8,\n9,n/a\n"))) == [(7, 1)]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_lines, b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "line 1: .*image/png"),
        (read_lines, gzip.compress(b"words " * 99, mtime=0)[:-9], "cut short"),
        (read_fasta, "\nread\nACGT\n", "line 2: expected a FASTA name.*read"),
        (read_fasta, "@a\nAC\n+\nII\n@b\nACGT\n+\nII", "line 5: .*one quality for each base"),
        (read_fasta, "@a\nAC\n+\nII\nb\nAC\n+\nII", "line 5: expected a FASTQ name"),
        (read_fasta, ">a\nACGT\n1,2\n", "line 3: expected a sequence.*1,2"),
        (read_fasta, "", "line 1: expected a FASTA name"),
        (read_links, "", "line 1: .*no rows"),
        (read_links, "<!DOCTYPE html>\n<p>Gone away</p>", "line 1: .*HTML"),
        (read_links, '{"1": 2, "2": 3}', "line 1: .*JSON"),
        (read_links, ">a gene\nACGT\n", "line 2: expected a source and a target"),
        (read_links, "It was the best\nof all the times\n", "line 1: can't tell"),
        (read_links, "It was the best\nof times\n", "line 2: expected a source"),
        (read_links, "# c\n1 2\n\n3\n4 5\n", "line 4: expected a source and a target.*'3'"),
        (read_links, ",2\n2,3\n3,4\n", "line 1: expected a source and a target"),
        (read_links, "1 2\n1 3 4 5\n", "line 2: expected a source and a target"),
        (read_links, "1 2\n2 3 0.5\n", "line 2: expected a source and a target"),
        (read_links, "%%MatrixMarket matrix array real general\n1 1\n2\n", "coordinate"),
        (read_links, f"{MARKET} pattern general\n3 3 2\n1 2\n", "line 2: .* the 1 entries"),
        (read_links, "from,to\nRome,Paris, Texas\nRome,Oslo\n", "line 2: expected 2 cells"),
        (read_links, 'a,b\n"c,d\ne,f\n', "line 2: a quoted cell doesn't end"),
        (read_links, "item,rating\n1,5\n", "line 1: expected a source and a target"),
        (read_links, "Review,Rating\nnice,5\n", "line 1: expected a source and a target"),
        (read_links, "1;2\n2;1,200\n1200;1\n", "line 2: expected ids in plain digits"),
        (read_links, "1;2\n2;1.000\n", "line 2: expected ids in plain digits"),
        (read_ratings, "item,rating\n7,1\n9.78E+12,2\n", "line 3: expected ids in plain digits"),
        (read_ratings, "source,target\n1,2\n", "line 1: can't tell"),
        (read_ratings, 'item,rating\n"a\nb",1\nc,good\n', "line 4: expected a rating.*good"),
        (read_ratings, "item;rating\na;1,234\n", "line 2: expected a rating.*1,234"),
        (read_ratings, "item,rating\na,4,5\nb,3\n", "line 2: expected 2 cells"),
        (read_ratings, "item,rating\na,4\nTotal,4\n", "line 3: .*summary row"),
        (read_ratings, b"PK\x03\x04 and no more", "no Excel workbook"),
    ],
)
def test_a_wrong_file_is_named_with_the_line_and_cause(saved, read, content, message):
    with pytest.raises(DataError, match=f"my file.*{message}") as caught:
        read(saved(content))
    [shown] = caught.value._render_traceback_()
    assert shown.endswith(str(caught.value))


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match=r"gone\.txt: No such file"):
        read_lines(tmp_path / "gone.txt")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES"])
def test_limits_apply_once_unpacked(saved, monkeypatch, limit):
    monkeypatch.setattr(text, limit, 10_000)
    with pytest.raises(DataError, match="more than the limit"):
        read_lines(saved(gzip.compress(b"a\n" * 20_000)))


@given(st.text('a1 ,;:\t"\n#%>@+[].\xa0', max_size=40) | st.binary(max_size=40))
@pytest.mark.parametrize("read", [read_lines, read_fasta, read_links, read_ratings])
@pytest.mark.filterwarnings("ignore:.*no rating")
def test_any_file_is_read_or_refused_by_name(saved, read, content):
    try:
        read(saved(content))
    except DataError as error:
        assert "my file" in str(error)
