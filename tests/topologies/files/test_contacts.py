import pytest

import topologies as tp


@pytest.mark.parametrize(
    "text",
    [
        "20\t7\t9\n60\t9\t4\n",
        "20 7 9 1A 2B\n60 9 4 2B 1A\n",
        "t i j\n20 7 9\n60 9 4\n",
        "Source;Target;Time\n7;9;20\n9;4;60\n",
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
        ("source,target,x\n1,2,20\n", 20, "names no time"),
    ],
)
def test_bad_contacts_are_refused(saved, text, duration, message):
    with pytest.raises(tp.TopologyError, match=message):
        tp.read_contacts(saved(text), duration=duration)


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
