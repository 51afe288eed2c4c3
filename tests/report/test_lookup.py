"""Looking up any gene."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.tables import SavedTable
from ooc_diffcorr.report import partners
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.report.odd_class import odd_classes
from tests.report.browsing import column, page_of
from tests.report.study import CLASSES, NAMES

GENE_ROWS = "#gene-table tbody tr"


def answers(page, text):
    page.fill("#lookup-search", text)
    return page.locator("#answers article").all_inner_texts()


def test_it_gives_a_genes_rank_sets_and_partners_and_the_plot_follows(page, run):
    own = run.pairs.partners("SEPT2").query("significant")
    rank = run.genes.table["gene"].tolist().index("SEPT2") + 1
    (answer,) = answers(page, "sept2")
    assert f"In {len(own)} significant pair" in answer and f"rank {rank} of 40" in answer
    assert "<i>$set_$</i>" in answer and "Clustering" not in answer
    assert page.locator(".partners li").all_inner_texts() == [
        f"{row['partner']} r = {row[f'r_{CLASSES[0]}']:.2f} in {CLASSES[0]}, "
        f"{row[f'r_{CLASSES[1]}']:.2f} in {CLASSES[1]}"
        for row in own.to_dict("records")
    ]
    assert page.inner_text("#scatter-title") == " and ".join(own.iloc[0][["gene_a", "gene_b"]])
    page.locator(".partners button").first.click()
    assert page.inner_text("#answers h3") == own["partner"][0]


def test_it_takes_several_names_and_says_why_there_is_nothing(visit, run):
    tested = run.genes.tested
    tested["symbol"] = tested["gene"].replace({"G8": "CD44", "G9": "HLA A", "G10": "CD44"})
    gone = {"gene": ["ENSG01.7"], "symbol": ["CD4"], "reason": ["too many gaps"]}
    run.genes.left_out = pd.DataFrame(gone)
    page = visit(page_of(run.genes))
    spaced, left_out, by_id, typo = answers(page, "HLA A, cd4 ENSG01;CD")
    assert spaced.startswith("HLA A (G9)") and "Tested, not significant: rank" in spaced
    assert left_out == by_id and "Left out: too many gaps." in left_out
    assert "Not in this data. Names that start so: CD4 (ENSG01.7), CD44 (G8)" in typo
    assert column(page, 2, GENE_ROWS) == ["HLA A"]

    for text, rows in {"CD44": 2, "G10": 1, "D4": 2, "CD4": 0}.items():
        page.fill("#gene-table-search", text)
        assert len(column(page, 2, GENE_ROWS)) == rows
    assert "Left out: too many gaps." in page.inner_text("#genes .answers")


def test_a_result_of_the_first_release_does_not_claim_that_a_gene_is_absent(visit):
    page = visit(page_of(odc.read_result(Path(__file__).parents[1] / "released" / "run-1")))
    known, unknown = answers(page, "SEPT2.1 CD4")
    assert "rank" in known and "do not say whether it was left out" in unknown


def test_the_plot_shows_the_pair_that_is_searched_or_none(page, run):
    names = run.pairs.top(200).iloc[150][["gene_a", "gene_b"]]
    page.fill("#pair-table-search", " ".join(names))
    assert page.inner_text("#scatter-title") == " and ".join(names)
    page.fill("#pair-table-search", "nothing")
    assert page.locator("#scatter svg").count() == 0


@pytest.mark.parametrize(("most", "batch"), [(10_000, 1000), (9, 2), (1, 1)])
def test_partners_are_each_genes_strongest_however_they_are_read(run, monkeypatch, most, batch):
    monkeypatch.setattr(partners, "MOST_PARTNERS", most)
    monkeypatch.setattr(partners, "_BATCH_ROWS", batch)
    found = partners.strongest_partners(run.pairs).groupby("gene")["partner"].agg(list)
    assert set(found.index) == set(run.pairs.hubs()["gene"])
    share = found.map(len).max()
    for gene, listed in found.items():
        assert listed == run.pairs.partners(gene).query("significant")["partner"][:share].tolist()
    assert found.map(len).sum() <= max(most, len(found))
    assert most < 10_000 or len(found[NAMES[0]]) >= 6


def test_the_class_that_differs_is_the_one_without_which_the_others_agree_best():
    rng = np.random.default_rng(0)
    r, n = rng.uniform(-0.95, 0.95, (50, 4)), rng.integers(6, 90, (50, 4))
    names = [f"{what}_{name}" for what in "rn" for name in "ABCD"]
    found = odd_classes(pd.DataFrame(np.hstack([r, n]), columns=names), "ABCD")

    def q_without(row, left_out):
        z, weights = np.arctanh(np.delete(r[row], left_out)), np.delete(n[row], left_out) - 3
        return weights @ (z - np.average(z, weights=weights)) ** 2

    best = [np.argmin([q_without(row, one) for one in range(4)]) for row in range(50)]
    assert found["odd"].tolist() == best


def at_genome_scale(run, n_genes=60_000, n_pairs=400_000):
    """The run's results with random names and numbers, which compress as badly as any."""
    rng = np.random.default_rng(0)
    ids = np.array([f"ENSG{n:011}.{n % 17}" for n in rng.permutation(5 * n_genes)[:n_genes]])
    symbols = rng.integers(65, 91, (n_genes, 7), np.uint32).view("U7").ravel()
    tested = pd.DataFrame({"gene": ids, "symbol": symbols})

    def grown(table, n_rows):
        many = table.iloc[np.zeros(n_rows, int)].reset_index(drop=True)
        numbers = {name: rng.uniform(0.01, 0.99, n_rows) for name in table.select_dtypes(float)}
        return many.assign(**numbers, significant=True)

    first = rng.integers(n_genes, size=n_pairs)
    second = (first + rng.integers(1, n_genes, n_pairs)) % n_genes
    table = grown(run.pairs.top(1), n_pairs).assign(gene_a=ids[first], gene_b=ids[second])
    table.to_parquet("pairs.parquet")
    counts = pd.concat([table["gene_a"], table["gene_b"]]).value_counts()
    labels = [np.repeat(CLASSES, 500), range(1000)]
    columns = pd.MultiIndex.from_arrays(labels, names=["class", "sample"])
    pairs = replace(
        run.pairs,
        summary=run.pairs.summary | {"n_significant": n_pairs, "n_listed": n_pairs},
        listed=SavedTable.at("pairs.parquet"),
        _hubs=pd.DataFrame({"gene": counts.index, "n_pairs": counts.array, "n_reversed": 0}),
        tested=tested,
        _values_of=lambda genes: pd.DataFrame(rng.normal(size=(len(genes), 1000)), genes, columns),
    )
    ranked = grown(run.genes.table, n_genes).assign(gene=ids)
    genes = replace(run.genes, table=ranked, tested=tested)
    names = [run.sets.table["set"][0], *(f"set {n}" for n in range(299))]
    sets = replace(
        run.sets,
        table=grown(run.sets.table, 300).assign(set=names),
        members=pd.DataFrame({"set": np.repeat(names, 1000), "gene": rng.choice(ids, 300_000)}),
        tested=pd.concat([tested, run.sets.tested]),
    )
    return Contents(pairs=pairs, genes=genes, clustering=run.clustering, sets=sets)


def test_sixty_thousand_genes_take_under_ten_megabytes(visit, run):
    contents = at_genome_scale(run)
    path = page_of(contents)
    assert path.stat().st_size < 10_000_000
    gene, symbol = contents.pairs.tested.iloc[-1]
    (answer,) = answers(visit(path), symbol)
    own = contents.pairs.partners(gene)
    strongest = contents.pairs.tested.set_index("gene")["symbol"][own["partner"][0]]
    assert f"In {len(own)} significant pairs" in answer and "rank 60,000 of 60,000" in answer
    assert f"partners:\n{strongest} r" in answer
