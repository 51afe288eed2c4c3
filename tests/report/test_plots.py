"""`odc.pl`: what is drawn equals a plain computation."""

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import ooc_diffcorr as odc
from tests.report.study import CLASSES, NAMES, study


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_plot_labels_and_returns_the_given_axes(run):
    before = dict(matplotlib.rcParams)
    panels = {"heatmaps": 2, "set_heatmaps": 2, "dendrograms": 3, "indices": 3}
    for name in odc.pl.__all__:
        axes = Figure().subplots(1, panels.get(name, 1), squeeze=False)[0]
        given = {"axes": axes} if name in panels else {"ax": axes[0]}
        drawn = getattr(odc.pl, name)(run, *(NAMES[:2] if name == "pair" else ()), **given)
        assert list(np.ravel(drawn)) == list(axes)
        assert name == "network" or all(ax.get_xlabel() and ax.get_ylabel() for ax in axes)
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_pair_draws_chosen_genes_of_the_data(method):
    (values, samples), names = study(), ["G20", NAMES[1]]
    ax = odc.pl.pair(values, *names, by="class", samples=samples, method=method, transform="none")
    ax.figure.canvas.draw()  # a name that was taken for a formula would fail here
    labels = texts(ax.get_legend().get_texts())
    for name, dots, label in zip(CLASSES, ax.collections, labels, strict=True):
        own = values.loc[names, samples["class"] == name].dropna(axis=1).T
        np.testing.assert_allclose(dots.get_offsets(), own)
        assert label.endswith(f"r = {own.corr(method).iloc[0, 1]:.2f}, n = 29")


def test_a_listed_pair_is_labelled_as_in_the_table(run):
    row = run.pairs.top(50).iloc[-1]
    ax = odc.pl.pair(run, row["gene_b"], row["gene_a"])
    for name, label in zip(CLASSES, texts(ax.get_legend().get_texts()), strict=True):
        assert label.endswith(f"r = {row[f'r_{name}']:.2f}, n = {row[f'n_{name}']}")


def test_heatmaps_show_each_class_in_the_order_of_their_labels():
    values, samples = study()
    genes = ["G9", "=A1", "G30", "SEPT2"]
    axes = odc.pl.heatmaps(
        values, genes, "class", samples=samples, method="pearson", transform="none"
    )
    for name, ax in zip(CLASSES, axes, strict=True):
        own = values.loc[texts(ax.get_yticklabels()), samples["class"] == name]
        np.testing.assert_allclose(ax.images[0].get_array(), np.corrcoef(own))


@pytest.mark.parametrize("classes", ["AB", "ABCD"])
def test_the_distribution_holds_every_pair_beside_the_right_theory(classes):
    values, samples = study(list(classes))
    pairs = odc.rank_pairs(values, "class", samples=samples)
    ax = odc.pl.distribution(pairs)
    counts, edges, _ = ax.patches[0].get_data()
    statistic = pairs.top(780)["statistic"].abs() ** (1 if classes == "AB" else 0.5)
    np.testing.assert_array_equal(counts, np.histogram(statistic, edges)[0])
    theory, shuffled, cut, _ = ax.lines
    expected = 780 * np.diff(stats.chi(len(classes) - 1).cdf(edges))
    np.testing.assert_allclose(theory.get_ydata(), expected, atol=1e-9)
    assert np.nansum(shuffled.get_ydata()) == pytest.approx(780)
    assert (statistic >= cut.get_xdata()[0] - 1e-9).sum() == pairs.summary["n_significant"]


def test_dendrograms_are_scipys(run):
    for ax, distances in zip(
        odc.pl.dendrograms(run), run.clustering.distances.values(), strict=True
    ):
        links = hierarchy.linkage(squareform(distances, checks=False), "average")
        theirs = hierarchy.dendrogram(links, no_plot=True)
        forks = np.stack([theirs["dcoord"], (np.array(theirs["icoord"]) - 5) / 10], axis=2)
        ours = ax.collections[0].get_segments()
        assert sorted(np.round(ours, 9).tolist()) == sorted(forks.round(9).tolist())


def test_plots_take_chosen_genes(run):
    significant = run.pairs.significant()
    count = (significant[["gene_a", "gene_b"]] == "SEPT2").to_numpy().sum()
    bars = odc.pl.hubs(run, ["SEPT2", "G39"]).containers[0]
    assert [bar.get_width() for bar in bars] == [count, 0]
    assert texts(odc.pl.association(run, ["G12"]).texts) == ["G12"]
    assert len(odc.pl.network(run, ["G12"], top=5).collections[0].get_segments()) == 5
    tree = odc.pl.dendrograms(run, ["SEPT2", "=A1", "007"])[0]
    assert set(texts(tree.get_yticklabels())) == {"SEPT2", "=A1", "007"}


def test_plots_show_symbols_and_take_either_name(run):
    symbols = {"=A1": "CD4", "SEPT2": "TP53", "007": "TP53"}
    run.pairs.tested["symbol"] = run.pairs.tested["gene"].replace(symbols)
    names = texts(odc.pl.hubs(run, ["=A1", "TP53"]).get_yticklabels())
    assert names == ["CD4", "TP53 (SEPT2)", "TP53 (007)"]
    ax = odc.pl.pair(run, "007", "CD4")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("TP53 (007) expression", "CD4 expression")
    with pytest.raises(odc.UserError, match="names several genes"):
        odc.pl.pair(run, "TP53", "CD4")


def test_mistakes_get_a_plain_message(run):
    values, samples = study()
    values.loc["G9"] = 1.5
    mistakes = {
        "'nope': not in the data": lambda: odc.pl.pair(
            values, "G8", "nope", "class", samples=samples
        ),
        "'G9': not testable": lambda: odc.pl.pair(values, "G8", "G9", "class", samples=samples),
        "with `by`": lambda: odc.pl.pair(values, "G8", "G10"),
        "needs a genes result": lambda: odc.pl.association(run.pairs),
        "needs 2 axes": lambda: odc.pl.heatmaps(run, axes=Figure().subplots(1, 3)),
        "no index 1": lambda: odc.pl.indices(run, 1),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(odc.UserError, match=message):
            mistake()
