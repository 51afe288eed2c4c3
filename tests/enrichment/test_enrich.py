import gzip

import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import false_discovery_control, fisher_exact

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.gene_sets import read_gene_sets
from ooc_diffcorr.cli.main import main
from ooc_diffcorr.enrichment.queries import is_current

SYMBOLS = [f"G{i}" for i in range(100)]


def gene_result(significant, symbols=SYMBOLS):
    genes = [f"row{i}" for i in range(len(symbols))]
    table = pd.DataFrame({"gene": genes, "significant": [s in significant for s in symbols]})
    summary = {"classes": {"A": 9, "B": 9}, "input_hash": "", "versions": {}}
    return odc.GeneResult(summary, table, pd.DataFrame({"gene": genes, "symbol": symbols}))


def test_pvalues_are_fishers_against_the_tested_genes():
    sets = {
        "rich": [*SYMBOLS[:8], *SYMBOLS[50:54], "never tested"],
        "some": SYMBOLS[8:40],
        "none": SYMBOLS[60:],
        "tiny": ["G1", "x", "y", "z"],
    }
    result = odc.enrich(gene_result(SYMBOLS[:10], [*SYMBOLS, "G0", "G0", "G99"]), sets)
    counts = [[[8, 2], [4, 86]], [[2, 8], [30, 60]], [[0, 10], [40, 50]]]
    expected = [fisher_exact(table, alternative="greater").pvalue for table in counts]
    table = result.table
    assert table[["set", "n_set", "n_overlap", "significant"]].to_numpy().tolist() == [
        ["rich", 12, 8, True],
        ["some", 32, 2, False],
    ]
    assert table["pvalue"].tolist() == pytest.approx(expected[:2])
    assert table["fdr"].tolist() == pytest.approx(false_discovery_control(expected)[:2])
    assert (table["expected"][0], table["genes"][1]) == (1.2, "G8, G9")
    assert "Left out 1 of 4 sets" in repr(result)


@pytest.mark.parametrize(("significant", "least"), [([], 3), (SYMBOLS[:5], 50)])
def test_nothing_to_test_gives_an_empty_table(tmp_path, significant, least):
    odc.enrich(gene_result(significant), {"a": SYMBOLS[:9]}, min_size=least).write(tmp_path / "out")
    loaded = odc.read_result(tmp_path / "out")
    assert loaded.table.empty and ("nothing to test" in repr(loaded)) == (not significant)


def test_ids_that_do_not_match_are_pointed_out():
    result, lower = gene_result(SYMBOLS[:10]), [name.lower() for name in SYMBOLS]
    with pytest.raises(odc.UserError, match="upper and lower case"):
        odc.enrich(result, {"a": lower})
    assert "Hardly any ids match: 3 of 100" in repr(odc.enrich(result, {"a": lower + SYMBOLS[:3]}))


def test_gmt_files_as_people_save_them(tmp_path):
    content = 'one\t\tA\tB\tA\t\t\r\n\r\n"two, too"\tabout\t C \tD\r\n'
    (tmp_path / "a.gmt.gz").write_bytes(gzip.compress(content.encode("utf-8-sig")))
    (tmp_path / "b.gmt").write_text("one\tna\tB\tA\nthree\tna\tE\n", "utf-16")
    expected = {"one": {"A", "B"}, "two, too": {"C", "D"}, "three": {"E"}}
    assert read_gene_sets([tmp_path / "a.gmt.gz", "b.gmt"]) == expected


def test_the_hallmark_sets(shared):
    sets = read_gene_sets(shared / "data/formats/h.all.v7.0.symbols.gmt")
    assert len(sets) == 50 and len(sets["HALLMARK_HYPOXIA"]) == 200


@pytest.mark.parametrize(
    ("content", "keywords", "message"),
    [
        ("a,b,G1,G2\n", {}, "line 1, is not a gene set"),
        ("a\tG1\nb\tG2\n", {}, "hold no genes"),
        ("a\t\tG1\na\t\tG2\n", {}, "Two different gene sets"),
        ("a\t\tG1\n", {"of": "hubs"}, "Choose from: genes"),
        ("a\t\tG1\n", {"fdr": 0}, "`fdr`"),
    ],
)
def test_bad_input_is_refused(tmp_path, content, keywords, message):
    (tmp_path / "sets.gmt").write_text(content)
    with pytest.raises(odc.UserError, match=message):
        odc.enrich(gene_result(["G1"]), "sets.gmt", **keywords)


def test_the_command_finds_the_rewired_modules(tmp_path):
    study = odc.simulate("demo")
    study.write("sim")
    odc.rank_pairs(study.values, "class", samples=study.samples).write("out/pairs")
    run = CliRunner().invoke(
        main, "enrich out/pairs --sets sim/gene_sets.gmt --of hubs --of modules"
    )
    assert run.exit_code == 0, run.output
    table = pd.read_csv(tmp_path / "out/pairs/enrichment/enrichment.tsv", sep="\t")
    found = table[table["significant"]].groupby("query")["set"].agg(set)
    rewired = {"reversed_module_1", "reversed_module_2", "loosened_module"}
    assert found["hubs"] == rewired == found["module 1"] | found["module 2"] | found["module 3"]

    refused = CliRunner().invoke(main, "enrich out/pairs --sets sim/gene_sets.gmt -o out/pairs")
    assert refused.exit_code == 2 and odc.read_result("out/pairs").kind == "pairs"


def test_ensembl_versions_do_not_prevent_a_match():
    ids = [f"ENSG{number:011d}" for number in range(30)]
    result = gene_result([f"{gene}.3" for gene in ids[:4]], [f"{gene}.3" for gene in ids])
    table = odc.enrich(result, {"set": [*ids[:2], f"{ids[2]}.9"]}).table
    assert table["genes"].tolist() == [", ".join(f"{gene}.3" for gene in ids[:3])]


def test_symbols_can_be_given_afterwards():
    probes = [f"{number}_at" for number in range(100)]
    result, sets = gene_result(probes[:10], probes), {"rich": SYMBOLS[:12]}
    with pytest.raises(odc.UserError, match="`symbols`"):
        odc.enrich(result, sets)
    found = odc.enrich(result, sets, symbols=dict(zip(probes, SYMBOLS, strict=True)))
    pd.testing.assert_frame_equal(found.table, odc.enrich(gene_result(SYMBOLS[:10]), sets).table)
    assert is_current(found, [result]) and not is_current(
        found, [gene_result(probes[1:11], probes)]
    )
