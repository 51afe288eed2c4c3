"""The works that the methods cite. In an f-string, each gives its authors and year."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    short: str
    full: str

    def __str__(self) -> str:
        return self.short


CHOI = Reference(
    "Choi and Kendziorski, 2009",
    "Choi Y, Kendziorski C (2009). Statistical methods for gene set co-expression analysis. "
    "Bioinformatics 25(21):2780-2786. doi:10.1093/bioinformatics/btp502",
)
ZHANG = Reference(
    "Zhang et al., 2008",
    "Zhang J, Li J, Deng H (2008). Class-specific correlations of gene expressions: "
    "identification and their effects on clustering analyses. American Journal of Human "
    "Genetics. doi:10.1016/j.ajhg.2008.07.009",
)
HU = Reference(
    "Hu et al., 2010",
    "Hu R et al. (2010). A new gene selection procedure based on the covariance distance. "
    "Bioinformatics 26(3):348-354. doi:10.1093/bioinformatics/btp672",
)
STOREY = Reference(
    "Storey and Tibshirani, 2003",
    "Storey JD, Tibshirani R (2003). Statistical significance for genomewide studies. Proceedings "
    "of the National Academy of Sciences 100(16):9440-9445. doi:10.1073/pnas.1530509100",
)
BENJAMINI = Reference(
    "Benjamini and Hochberg, 1995",
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society, Series B "
    "57(1):289-300. doi:10.1111/j.2517-6161.1995.tb02031.x",
)
BESAG = Reference(
    "Besag and Clifford, 1991",
    "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. Biometrika 78(2):301-304. "
    "doi:10.1093/biomet/78.2.301",
)
BROWN = Reference(
    "Brown and Forsythe, 1974",
    "Brown MB, Forsythe AB (1974). Robust tests for the equality of variances. Journal of the "
    "American Statistical Association 69(346):364-367. doi:10.1080/01621459.1974.10482955",
)
_ALL = [value for value in list(globals().values()) if isinstance(value, Reference)]


def cited_in(text: str) -> list[str]:
    """The full references of the works that a text cites, by author."""
    return sorted(reference.full for reference in _ALL if reference.short in text)
