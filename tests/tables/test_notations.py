import pytest

import lowdim


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["0.26", "45%", "1", "7.5 %"], [0.26, 0.45, 1, 0.075], "fractions and percentages"),
        (["26", "45%", "0.5"], [26, 45, 0.5], None),
        (["0.2%", "0.4", "1.1%"], [0.2, 0.4, 1.1], None),
        (["$52.10", "¥7815", "$3"], [52.1, None, 3], "mixes currencies"),
        (["$52.10", "$ -", "$3"], [52.1, 0, 3], None),
        (["1.540", "0.982", "2,721", "1.033"], [1.54, 0.982, 2.721, 1.033], "read alike"),
        (["1,540.125", "0.982", "2,721"], [1540.125, 0.982, 2721], None),
        (["16.30-", "86.03", "1,200.50-"], [-16.3, 86.03, -1200.5], None),
        (["16.30-", "86.03"], [-16.3, 86.03], None),
        (["93.-", "111.50"], [93, 111.5], None),
        ([f"{x}:20" for x in range(15, 50)], [60 * x + 20 for x in range(15, 50)], "durations"),
        (["1", "1-", "2", "2-"], ["1", "1-", "2", "2-"], None),
        (["50:50", "80:20"], ["50:50", "80:20"], None),
    ],
)
def test_the_numbers_of_a_column_end_up_on_one_scale(cells, values, note, tmp_path):
    lines = [f'"{cell}",{at}.5' for at, cell in enumerate(cells * 10)]
    (path := tmp_path / "table.csv").write_text("\n".join(["x,other", *lines]), encoding="utf-8")
    dataset = lowdim.read(path)
    assert dataset.table["x"].to_pylist()[: len(cells)] == pytest.approx(values)
    about_it = [x for x in dataset.notes if "'x'" in x]
    assert note in about_it[0] if note else not about_it
