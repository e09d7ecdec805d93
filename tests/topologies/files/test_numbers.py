import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import topologies as tp

VALUES = [[0.5, -1.25, 3.0], [4.0, 0.125, 6.5]]
SAME_TABLE = {
    "commas": "0.5,-1.25,3\n4,0.125,6.5\n",
    "no last line end": "0.5,-1.25,3\n4,0.125,6.5",
    "line ends": "0.5,-1.25,3\r4,0.125,6.5\r\n",
    "tabs": "0.5\t-1.25\t3\n4\t0.125\t6.5\n",
    "aligned": "  0.5  -1.25  3  \n  4     0.125 6.5\n",
    "tabs and spaces": "0.5\t-1.25 3\n4 0.125\t6.5\n",
    "decimal commas": "0,5;-1,25;3\n4;0,125;6,5\n",
    "decimal commas and tabs": "0,5\t-1,25\t3\n4\t0,125\t6,5\n",
    "decimal commas and spaces": "0,5 -1,25 3\n4 0,125 6,5\n",
    "quoted decimal commas": '"0,5","-1,25",3\n4,"0,125","6,5"\n',
    "padded and quoted": '"0.5", "-1.25" , 3 \n 4," 0.125 ",6.5\n',
    "blank rows": "\n0.5,-1.25,3\n  \n,,\n4,0.125,6.5\n,,\n\n",
    "blank rows among spaces": "\n0.5 -1.25 3\n  \n\n4 0.125 6.5\n\n",
    "margins": ",,,,\n,0.5,-1.25,3,\n,4,0.125,6.5,\n",
    "comments": "# made today\n#by us\n0.5,-1.25,3\n% more\n4,0.125,6.5\n#end",
    "typographic minus": "0.5,−1.25,3\n4,0.125,6.5\n",
    "separator line": "sep=;\n0.5;-1.25;3\n4;0.125;6.5\n",
    "title": "Levels, 2024\n\n0.5,-1.25,3\n4,0.125,6.5\n",
    "long title": "Levels of the year 2024\n0.5 -1.25 3\n4 0.125 6.5\n",
    "header": "a,b,c\n0.5,-1.25,3\n4,0.125,6.5\n",
    "units": "a,b,c\n-,m,-\n0.5,-1.25,3\n4,0.125,6.5\n",
    "header with a line break": '"a\n(m)",b,c\n0.5,-1.25,3\n4,0.125,6.5\n',
    "row headings": "top,0.5,-1.25,3\nlow,4,0.125,6.5\n",
    "everything": "Größe;;;\n;;;\n;a;NA;c\nNA;0,5;-1,25;3\nZoë;4;0,125;6,5\n",
    "row headings like comments": ",a,b,c\n% change,0.5,-1.25,3\n# of cells,4,0.125,6.5\n",
    "numbered rows": "id,a,b,c\n7,0.5,-1.25,3\n9,4,0.125,6.5\n",
    "numbered from one": ",1,2,3\n1,0.5,-1.25,3\n2,4,0.125,6.5\n",
    "years": ",2019,2021,2022\nx,0.5,-1.25,3\ny,4,0.125,6.5\n",
    "pandas": pd.DataFrame(VALUES).to_csv(),
    "pandas with tabs": pd.DataFrame(VALUES).to_csv(sep="\t"),
    "pandas printed": pd.DataFrame(VALUES).to_string(),
    "R": '"V1" "V2" "V3"\n"1" 0.5 -1.25 3\n"2" 4 0.125 6.5\n',
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    assert tp.read_numbers(saved(text)).tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_gzip(saved, encoding):
    content = SAME_TABLE["everything"].encode(encoding)
    assert tp.read_numbers(saved(content)).tolist() == VALUES
    assert tp.read_numbers(saved(gzip.compress(content))).tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7", [[7]]),
        ("1,2,3\n", [[1, 2, 3]]),
        ("1\n2\n3\n", [[1], [2], [3]]),
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
        ("level\n1.5\n2\n", [[1.5], [2]]),
        ("Water level\n1.5\n2\n", [[1.5], [2]]),
        ("a,b\n1.5,2\n", [[1.5, 2]]),
        ("Day,Night\n9,2\n7,3\n", [[9, 2], [7, 3]]),
        ("AT,NO\n1,2\n3,4\n", [[1, 2], [3, 4]]),
        (",0\n0,1.5\n1,2\n", [[1.5], [2]]),
        ("1,234;2,345\n", [[1.234, 2.345]]),
        ("0.3,0.300000000001\n", [[0.3, 0.300000000001]]),
        ("0,3;0,30000000000000004\n", [[0.3, 0.30000000000000004]]),
    ],
)
def test_small_tables(saved, text, expected):
    assert tp.read_numbers(saved(text)).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("a,b\n", "a header, but no data"),
        ("level\n", "no data"),
        ("Levels\n;left;right\n", "no data"),
        ("1,2,3\n4,5\n", "row 2, column 3 is empty"),
        ("1,2\n3,4,5\n6,7,8\n", "row 1, column 3 is empty"),
        ("1,2\n3,4\n5,6,7\n", "row 3 ends at column 3"),
        ("1 2 3\n4 5\n6 7 8\n", "row 2 ends at column 2"),
        ("1,2\n" * 100 + "1,2,3\n", "row 101 ends at column 3"),
        ("a,1\nb,2,3\nc,4,5\n", "row 1, column 3 is empty"),
        ("Title\n\n1,2,3\n\n4,,6\n", "row 5, column 2 is empty"),
        ("1\t\t3\n4\t5\t6\n", "row 1, column 2 is empty"),
        (",0.2,0.3\n0.4,0.5,0.6\n0.7,0.8,0.9\n", "row 1, column 1 is empty"),
        ("oops,2,3\n4,5,6\n", "row 1, column 1 holds 'oops'"),
        ("1,2\nx,y\n3,4\n", "row 2, column 1 holds 'x'"),
        ("#N/A,2\n3,4\n", "row 1, column 1 holds '#N/A'"),
        ("n/a\n1\n2\n", "row 1, column 1 holds 'n/a'"),
        ('1\n""\n2\n', "row 2, column 1 is empty"),
        ("about 0.5\n1\n2\n", "row 1 ends at column 2"),
        ("site,a,b\n,1,2\n,3,4\n", "row 2, column 1 is empty"),
        ("Wert\n1,5\n2,5\n", "row 2, column 2 .* decimal mark"),
        ("land,2019,2020\na,1,2\n", "row 1 .* headings or data"),
        ("1,2\n3,NaN\n", "row 2, column 2 holds 'NaN'"),
        ("1,2\n-inf,4\n", "row 2, column 1 holds '-inf'"),
        ("1,1e999\n", "row 1, column 2 holds '1e999'"),
        ("1,True\n2,False\n", "row 1, column 2 holds 'True'"),
        ("1.5;2,5\n", "row 1, column 2 .* one decimal mark"),
        ("1,234\t5\n6\t7\n", "row 1, column 1 .* decimals or thousands"),
        ("0,5\n1,05\n", "row 2, column 2 .* decimal mark"),
        ("0,1,2\n0.5,0.25,0.75\n", "row 1 .* headings or data"),
        ("a,1,2\nb,3,4\nTotal,4,6\n", "row 3, column 1 holds 'Total'"),
        ("a,b,Sum\n1,2,3\n", "column 'Sum'"),
        ('1,2\n3,"4\n', "quotation mark"),
        (bytes(range(256)), "not plain text"),
        (gzip.compress(b"1,2\n", mtime=0)[:-5], "compressed file is damaged"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_table_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(tp.TopologyError, match=rf"data\.csv: .*{message}"):
        tp.read_numbers(saved(text))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Year,North,South\n2023,41,17\n2024,38,52\n", ["2023", "2024"]),
        ("North,South,Year\n41,17,2023\n38,52,2024\n", ["2023", "2024"]),
        ("Site,Month,North,South\nA,11,41,17\nA,12,38,52\n", ["A 11", "A 12"]),
        ("time (s),North,South\n60,41,17\n120,38,52\n", ["60", "120"]),
        ("Station ID,North,South\n905,41,17\n311,38,52\n", ["905", "311"]),
    ],
)
def test_dates_and_ids_name_the_rows(saved, text, rows):
    expected = pd.DataFrame({"North": [41.0, 38], "South": [17.0, 52]}, rows)
    pd.testing.assert_frame_equal(tp.read_table(saved(text)), expected)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Jahr,Nord,Süd\n2023,41,17\n2024,38,52\n", "rows"),
        ("2023,41,17\n2024,38,52\n", "rows"),
        ("2010,2020\n41,17\n38,52\n", "columns"),
        ("land,2010,2020\na,41,17\nb,38,52\n", "both"),
    ],
)
def test_numbers_that_may_be_headings_are_asked_about(saved, text, answer):
    with pytest.raises(tp.TopologyError, match=f'headings="{answer}"'):
        tp.read_numbers(saved(text))
    assert tp.read_numbers(saved(text), headings=answer).tolist() == [[41, 17], [38, 52]]
    assert tp.read_numbers(saved(text), headings="none").max() > 2000


def test_only_local_files_are_read(tmp_path):
    for path, message in [
        (tmp_path / "none", "cannot open"),
        (tmp_path.as_uri(), "only local"),
        (3, "path must"),
    ]:
        with pytest.raises(tp.TopologyError, match=message):
            tp.read_numbers(path)


@given(
    arrays(
        float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(allow_nan=False, allow_infinity=False)
    ),
    st.sampled_from([(",", "."), ("\t", "."), (" ", "."), (";", ",")]),
    st.booleans(),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, values, marks, headings):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    headings |= marks[1] == "," and values.shape[1] == 1  # a lone column of decimal commas is ambiguous
    pd.DataFrame(values).to_csv(path, sep=marks[0], decimal=marks[1], header=headings, index=headings)
    np.testing.assert_array_equal(tp.read_numbers(path), values, strict=True)
