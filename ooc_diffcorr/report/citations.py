"""The works that the methods cite. In an f-string, each gives its authors and year."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    short: str
    full: str

    def __str__(self) -> str:
        return self.short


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
_ALL = [value for value in list(globals().values()) if isinstance(value, Reference)]


def cited_in(text: str) -> list[str]:
    """The full references of the works that a text cites, by author."""
    return sorted(reference.full for reference in _ALL if reference.short in text)
