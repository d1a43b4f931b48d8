"""A table as people save it gives the output of a clean one, or one sentence that names the cause."""

import io
import re
import zipfile

import numpy as np
import pandas
import pytest

import checks
from checks.commands import main
from checks.data import means, sources
from theory import hebb


def text(change=lambda x: x, encoding="utf-8", **options):
    return ".csv", lambda table, path: path.write_bytes(change(table.to_csv(index=False, **options)).encode(encoding))


def headed(**headers):
    return ".csv", lambda table, path: table.rename(columns=headers).to_csv(path, index=False)


def savetxt(between, **options):
    return ".txt", lambda table, path: np.savetxt(path, table, header=between.join(table), **options)


def joined(content):
    header, *rows = content.splitlines(keepends=True)
    return "".join([header, *rows[:4], "\ufeff" + header, *rows[4:]])


def workbook(table, path):
    with pandas.ExcelWriter(path) as book:
        pandas.DataFrame(["Run on the cluster"]).to_excel(book, sheet_name="notes", header=False, index=False)
        table.to_excel(book, sheet_name="runs", startrow=2, startcol=1, index=False)
        book.sheets["runs"]["A1"] = "Hebb learning"


FORMS = {
    "mark and CRLF": text(encoding="utf-8-sig", lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "tabs": text(sep="\t"),
    "decimal commas": text(sep=";", decimal=","),
    "a mark of its own in one column": text(lambda x: x.replace("\n100;", "\n1.0E+02;"), sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "spaces and decimal commas": text(sep=" ", decimal=","),
    "quotes": text(quoting=1),
    "spaces after commas": text(lambda x: x.replace(",", ", ")),
    "last separator": text(lambda x: x.replace("\n", ",\n") + ",,,\n"),
    "title": text(lambda x: 'Hebb rule, "alpha" and n\n\n' + x.replace("\n", "\n\n", 3) + "\n  \n"),
    "title that names the columns": text(lambda x: "epsilon vs alpha and n\n" + x),
    "comments that name them": text(
        lambda x: "# alpha vs epsilon\n# " + x.replace("\n", "\n# n is size\n", 1), sep=" "
    ),
    "Matlab": text(lambda x: "%" + x),
    "Fortran": text(lambda x: "! " + x.replace("E", "D"), sep=" ", float_format="%.15E"),
    "note on two lines": (".csv", lambda table, path: table.assign(note="a,\nb").to_csv(path)),
    "settings": text(lambda x: "sep=;\nalpha;0.5;1.25;2;7;9;11\nseed;3\n;;\n" + x, sep=";"),
    "title in Latin-1": text(lambda x: "Données\n" + x, "latin-1"),
    "two files joined": text(joined),
    "Greek": headed(n="N", alpha="α", epsilon="ε", error="±"),
    "words": headed(n="Size", alpha=" Alpha", epsilon="Generalization error ", error="Standard Error"),
    "LaTeX": headed(n="$N$", alpha=r"$\alpha$", epsilon=r"$\varepsilon_g$", error="eps_err"),
    "index and notes": (".csv", lambda table, path: table.assign(note="a, b").iloc[:, ::-1].to_csv(path)),
    "aligned": (".dat", lambda table, path: path.write_text(table.to_string(index=False, float_format="%.12f"))),
    "savetxt": savetxt(" ", footer="the end"),
    "savetxt, commas": savetxt(" ", delimiter=","),
    "savetxt, commas in the header": savetxt(", "),
    "savetxt, tabs": savetxt("\t", delimiter="\t", comments=""),
    "npz": (".npz", lambda table, path: np.savez(path, **table, weights=np.eye(2))),
    "npy": (".npy", lambda table, path: np.save(path, table.to_records(index=False))),
    "xlsx": (".XLSX", lambda table, path: table.to_excel(path, index=False, engine="openpyxl")),
    "xlsx with a title and notes": (".xlsx", workbook),
}


@pytest.fixture
def compared(capsys):
    def run(path, *more):
        status = main(["compare", "hebb.epsilon", str(path), *more])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", ["samples", "means"])
def test_every_form_gives_the_same_output(form, rows, measured, averaged, compared, tmp_path):
    suffix, write = FORMS[form]
    for factor, status in (1, 0), (1.1, 1):
        table = measured(factor) if rows == "samples" else averaged(measured(factor))
        write(table, path := tmp_path / f"data{suffix}")
        before = path.read_bytes()
        assert compared(path) == (status, f"{checks.compare(hebb.epsilon, table)!r}\n", "")
        assert path.read_bytes() == before


def test_a_grid_with_its_axes(measured, compared, tmp_path):
    n, alpha = np.array([100, 200, 400]), np.array([0.5, 1, 2, 4])
    table = measured(n=n, alpha=alpha)
    grid = table.epsilon.to_numpy().reshape(3, 4, -1)
    np.savez(tmp_path / "a.npz", Ns=n, alphas=alpha, eps_g=grid)
    np.savez(tmp_path / "b.npz", n=n[None, :, None], alpha=alpha, epsilon=grid.transpose(1, 0, 2))
    assert {compared(path)[1] for path in tmp_path.iterdir()} == {f"{checks.compare(hebb.epsilon, table)!r}\n"}


def test_a_table_with_no_header_needs_names(measured, compared, tmp_path):
    np.savetxt(tmp_path / "bare.txt", measured())
    np.savez(tmp_path / "bare.npz", measured())
    for path in tmp_path.iterdir():
        assert "--names" in compared(path)[2]
        assert compared(path, "--names", "n,alpha,epsilon")[1] == f"{checks.compare(hebb.epsilon, measured())!r}\n"
        assert "2 names" in compared(path, "--names", "alpha,epsilon")[2]


REFUSALS = {
    "": "no table",
    "alpha,epsilon\n": "no rows of data",
    "n,epsilon\n9,0.3": 'no column holds alpha: the columns are "n", "epsilon"',
    "alpha,loss\n1,0.3": 'no column holds epsilon: the columns are "alpha", "loss"',
    "x,y\n1,0.3": 'the columns are "x", "y"',
    "alpha,epsilon,alpha\n1,0.3,1": 'columns 1 ("alpha") and 3 ("alpha") both hold alpha',
    "alpha,ε,eps\n1,0.3,1": 'columns 2 ("ε") and 3 ("eps") both hold epsilon',
    "n,d,alpha,epsilon\n9,9,1,0.3": "both hold the size n",
    "title\n\nalpha,epsilon\n1,abc\n1,0.3": 'row 4, column "epsilon": "abc" is not a number',
    "alpha,epsilon\n1,0.3\n1,\x1b[2J": r'"\x1b[2J" is not a number',
    "alpha,epsilon\n1,0.3\n1,": 'row 3, column "epsilon": the cell is empty',
    "alpha,epsilon\n1,0.3\n1,NaN": 'row 3, column "epsilon": "NaN" is not a finite number',
    "alpha,epsilon\n1,0.3\n#N/A,0.3": 'row 3, column "alpha": "#N/A" is not a number',
    "alpha,epsilon\n1,0.3\n1,30%": '"30%" is not a number',
    "alpha,epsilon\n1,0.3\n1,1e200": "beyond the limit",
    "alpha;epsilon\n1;0.3\n1;0,3": 'row 3, column "epsilon": "0,3" has a comma, while row 2',
    "alpha;epsilon\n1,250;0\n1,250;1": 'row 2, column "alpha": "1,250" is ambiguous',
    "n;alpha;epsilon\n2.000;1;0,3\n2.000;1;0,2": 'has a comma, while row 2, column "n" has a point',
    "n;alpha;epsilon\n500;1;0.3\n2.000;1;0.3": 'row 3, column "n": "2.000" is ambiguous',
    "n;alpha;epsilon\n500;1;0,3\n2,000;1;0,3": 'row 3, column "n": "2,000" is ambiguous',
    "alpha,epsilon\n1,5,0,3\n1,5,0,2": "the header has 2 cells, but row 2 has 4; decimal commas",
    "n alpha epsilon nu\n9 1 0.3 0\n9 1 0": "the header has 4 cells, but row 3 has 3",
    "1,0.3\nalpha,epsilon\n1,0.3": "row 1 has no header above it",
    "# alpha epsilon\n1 0.3\n# epsilon alpha\n0.3 1": "row 3 repeats the header with its columns in another order",
    'alpha,epsilon,note\n1,0.3,"a\n1,0.2,b': "row 2 has a stray quotation mark",
    'alpha,epsilon,note\n1,0.3,"\n1,0.2,"\n1,0.1,c': "row 2 has a stray quotation mark",
    'alpha epsilon note\n1 0.3 "\n1 0.2 "\n1 0.1 c': "row 2 has a stray quotation mark",
    "title\n" * 100 + "alpha,epsilon\n1,0.3": "no table that begins in its first 100 rows",
    "alpha,epsilon\n1,0.3\n1,0.2\n-1,0.3": "row 4: alpha=-1.0: alpha must be a number in [0, oo]",
    "n,alpha,epsilon\n9.5,1,0.3": 'row 2, column "n": "9.5" is not a whole number',
    "alpha,epsilon,error\n1,0.3,-0.1": 'row 2, column "error": "-0.1" is negative',
    "alpha,epsilon,std\n1,0.3,0.1": "row 2 is the only one at its point and size",
    "alpha,epsilon,error\n1,0.3,0.1\n1,0.3,0.1": "rows 2 and 3 are at the same point and size",
    "alpha,epsilon".encode("utf-16").decode("latin-1"): "not UTF-8 text",
}


@pytest.mark.parametrize(("content", "cause"), REFUSALS.items(), ids=range(len(REFUSALS)))
def test_a_bad_table_gets_one_sentence(content, cause, compared, tmp_path):
    (path := tmp_path / "bad.csv").write_text(content, encoding="utf-8")
    status, out, error = compared(path)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert error.startswith(f"quenched: {path}: ") and cause in error


def test_a_row_in_a_comment_is_not_dropped_silently(measured, compared, tmp_path):
    (path := tmp_path / "data.csv").write_text(measured().to_csv(index=False) + "# 100,0.5,0.9\n")
    assert "Rows left out as comments: 1, of which the first is row 362." in compared(path)[1]
    path.write_text("hebb,a,0.5,0.9\n" * 2 + measured().to_csv(index=False))
    assert "Rows above the header are left out" in compared(path)[1]


def test_files_that_cannot_be_read(measured, compared, tmp_path):
    for name in "data.xlsx", "data.npz", "data.json":
        assert "cannot be opened" in compared(tmp_path / name)[2]
        (tmp_path / name).write_text("alpha,epsilon\n1,0.3\n")
        assert compared(tmp_path / name)[0] == 2
    np.savez(tmp_path / "objects.npz", alpha=np.array([1, None]), epsilon=[1, 2])
    np.savez(tmp_path / "grid.npz", alpha=[1, 2], epsilon=np.eye(2))
    with pandas.ExcelWriter(tmp_path / "two.xlsx") as book:
        for name in "ab":
            measured().to_excel(book, sheet_name=name)
    assert "cannot be read as .npz" in compared(tmp_path / "objects.npz")[2]
    assert 'column "alpha" has the shape (2,)' in compared(tmp_path / "grid.npz")[2]
    assert 'the sheets "a" and "b" both hold a table' in compared(tmp_path / "two.xlsx")[2]


def test_the_row_of_a_sheet_or_a_frame_is_the_one_its_user_sees(measured, tmp_path):
    table = measured().astype(object)
    table.loc[7, "epsilon"] = "lost"
    workbook(table, tmp_path / "data.xlsx")
    for data, row in (table[3:], 7), (tmp_path / "data.xlsx", 11):
        with pytest.raises(ValueError, match=f'row {row}, column "epsilon": "lost" is not a number'):
            checks.compare(hebb.epsilon, data)


def test_limits(measured, compared, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sources.MAX_BYTES + 1)
    assert "limit of 500 MB" in compared(tmp_path / "huge.csv")[2]
    with pytest.raises(ValueError, match=f"the limit is {means.MAX_MEANS}"):
        checks.compare(hebb.epsilon, measured(alpha=np.arange(4000), samples=1))
    monkeypatch.setattr(sources, "MAX_BYTES", 10**5)
    monkeypatch.setattr(sources, "MAX_ROWS", 100)
    measured().to_csv(tmp_path / "long.csv")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("alpha.npy", bytes(10**6))
    (tmp_path / "packed.npz").write_bytes(packed.getvalue())
    assert "limit of 100 rows" in compared(tmp_path / "long.csv")[2]
    assert "more than the limit" in compared(tmp_path / "packed.npz")[2]


def test_a_header_stays_text(measured, compared, tmp_path):
    header = r"$\nonsense{ <b>50% &$"
    measured().rename(columns={"epsilon": header}).to_csv(path := tmp_path / "data.csv")
    status, out, _ = compared(path, "--column", header, "-o", str(tmp_path / "plot.svg"))
    assert status == 0 and header in out
    assert re.search(r"<!-- \$\\nonsense\{", (tmp_path / "plot.svg").read_text())
    assert "&lt;b&gt;50% &amp;" in checks.compare(hebb.epsilon, path, column=header)._repr_html_()


def test_the_plot_never_replaces_the_data(measured, compared, tmp_path):
    measured().to_csv(path := tmp_path / "data.svg")
    before = path.read_bytes()
    assert "never written to" in compared(path, "-o", str(path))[2]
    assert path.read_bytes() == before
