import pytest

import topologies as tp


@pytest.mark.parametrize(
    "text",
    [
        "20\t7\t9\n60\t9\t4\n",
        "20 7 9 1A 2B\n60 9 4 2B 1A\n",
        "t i j\n20 7 9\n60 9 4\n",
        "Source;Target;Time\n7;9;20\n9;4;60\n",
        ",contact_time,day,id1,id2\n0,20,1,7,9\n1,60,1,9,4\n",
        ",contact_time,day,id1,id2\n,20,1,7,9\n1,60,1,9,4\n",
        "t,i,j,DateTime\n20,7,9,13/06/2019 05:50\n60,9,4,13/06/2019 05:51\n",
        "time,id2,id1\n20,9,7\n60,4,9\n",
        "# timestamp,user_a,user_b,rssi\n20,7,9,-80\n60,9,4,-71\n",
    ],
)
def test_a_line_covers_the_time_before_it(saved, text):
    contacts = tp.read_contacts(saved(text), duration=20)
    assert contacts.to_dict("list") == {"source": [7, 9], "target": [9, 4], "start": [0, 40], "end": [20, 60]}


@pytest.mark.parametrize(
    ("text", "duration", "message"),
    [
        ("20 1 2\n", 0, "duration must"),
        ("20 1 2\n", float("nan"), "duration must"),
        ("1 2\n", 20, "three columns"),
        ("20 1 2\nsoon 1 2\n40 1 2\n", 20, "row 2, column 1 holds 'soon'"),
        ("source,target,x\n1,2,20\n", 20, "which column is the time"),
    ],
)
def test_bad_contacts_are_refused(saved, text, duration, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read_contacts(saved(text), duration=duration)


def test_times_can_start_at_zero(saved):
    path = saved("i,j,time\n9,4,1600000060\n7,9,1600000020\n")
    assert tp.read_contacts(path, 20)["start"].min() > 1.5e9
    contacts = tp.read_contacts(path, 20, from_zero=True)
    assert contacts[["start", "end"]].to_numpy().tolist() == [[40, 60], [0, 20]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("7 9 20\n9 4 60\n4 7 80\n7 4 90\n", {"time": "column 3"}),
        ("a,b,sec\n7,9,20\n9,4,60\n4,7,80\n7,4,90\n", {"time": "sec"}),
        ("start,end,i,j\n0,20,7,9\n1,60,9,4\n2,80,4,7\n3,90,7,4\n", {"time": "end"}),
        (
            "0 20 7 9\n1 60 9 4\n2 80 4 7\n3 90 7 4\n",
            {"source": "column 3", "target": "column 4", "time": "column 2"},
        ),
    ],
)
def test_doubtful_columns_are_asked_for(saved, text, names):
    with pytest.raises(tp.TopologyError, match=", ".join(f'{key}="{name}"' for key, name in names.items())):
        tp.read_contacts(saved(text), 20)
    contacts = tp.read_contacts(saved(text), 20, **names).drop(columns="start")
    assert contacts.to_numpy().tolist() == [[7, 9, 20], [9, 4, 60], [4, 7, 80], [7, 4, 90]]


@pytest.mark.parametrize(("row", "column"), [("{i} {j} 1 {unix}", "column 4"), ("{i} {j} {day}", "column 3")])
def test_a_later_column_that_looks_like_the_time(saved, row, column):
    lines = [row.format(i=k % 5, j=(k + 1) % 5, unix=10**9 + k, day=k // 6) for k in range(30)]
    with pytest.raises(tp.TopologyError, match=f'Pass time="{column}"'):
        tp.read_contacts(path := saved("\n".join(lines)), 1)
    assert tp.read_contacts(path, 1, time=column)["target"].tolist() == [1, 2, 3, 4, 0] * 6


@pytest.mark.parametrize("header", ["", "Time;id1;id2;c1;c2\n"])
def test_a_contact_with_itself_does_not_hide_the_format(saved, header):
    lines = [f"{20 * k};{k % 4};{(k + 1) % 4};A;B\n" for k in range(1, 120)]
    graph = tp.read(saved("".join([header, *lines, "9000;2;2;A;A\n"])))
    assert (len(graph), graph.total_weight) == (4, 120)


def test_read_counts_the_contacts_of_each_pair(saved):
    lines = [f"{20 * k} {[1, 2, 3][k % 3]} {[2, 1, 1][k % 3]}\n" for k in range(1, 121)]
    reading = tp.inspect(saved("".join(lines)))
    assert reading.format == "contacts"
    assert reading.topology.to_frame().to_numpy().tolist() == [[1, 2, 80], [1, 3, 40]]
    few = saved("".join(lines[:6]))
    with pytest.raises(tp.TopologyError, match='format="contacts"'):
        tp.read(few)
    assert tp.read(few, "contacts").total_weight == 6


def test_sorted_weighted_edges_are_not_taken_for_contacts(saved):
    text = "".join(f"{a} {b} {b % 20 + 1}\n" for a in range(1, 21) for b in range(a + 1, 21))
    assert tp.inspect(saved(text)).format == "edgelist"
