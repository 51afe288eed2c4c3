"""What the name of a column, or a look at its fields, tells about it."""

import re
from collections import Counter
from collections.abc import Sequence

from ooc_diffcorr.readers.numbers import GAPS, looks_numeric

Row = tuple[int, list[str]]  # a line's number and its fields

# Columns that describe a gene, though they may hold numbers.
_ANNOTATION = re.compile(
    r"(gene|transcript|exon|effective|eff)?(chr|chrom|chromosome(name)?|seqnames?|start|end|stop"
    r"|(start|end)position|strand|length|width|gccontent|description|symbol|biotype)"
    r"|(entrez|ncbi)(gene)?(id)?|geneid|gweight|gorder|basemean|log2foldchange|logfc|pvalue|padj"
)
# The same for a sample. More words may follow, but no digit: RIN1 and age-1 are genes.
_SAMPLE_ANNOTATION = re.compile(
    r"(rin|rqn|dv200|age|sex|gender|bmi|pmi|weight|height|dose|time|timepoint|pseudotime"
    r"|(day|week|month|year)s?|passage|batch|plate|lane|replicate|purity|stage|grade|class|group"
    r"|condition|treatment|response|status|label|cluster|donor|patient|subject|library|libsize"
    r"|depth|ncount|nfeature|n_counts|n_genes|total_counts|pct_counts|percent.mt)"
    r"([\W_][^\d]*)?",
    re.I,
)
_ID = re.compile(
    r"((gene|probe|probeset|feature|transcript|entrez|entrezgene|ensembl|sample|cell|row|patient"
    r"|subject)s?)?((id|name|symbol)s?)?|phenotypeid|idref|barcode|index|unnamed0|yorf|uid"
)
# Rows of sums that counting programs and spreadsheets add. They would distort library sizes.
SUMMARY_ROW = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?:?)"
)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id_name(name: str) -> bool:
    """Whether a field of a header is blank or the usual name of a column of ids."""
    return _ID.fullmatch(plain(name)) is not None


def may_name_ids(name: str) -> bool:
    return is_id_name(name) or plain(name).endswith(("id", "ids", "name", "symbol", "accession"))


def is_annotation_name(name: str) -> bool:
    return _ANNOTATION.fullmatch(plain(name)) is not None


def describes_samples(name: str) -> bool:
    return _SAMPLE_ANNOTATION.fullmatch(name) is not None


def is_word(field: str) -> bool:
    return field not in GAPS and not looks_numeric(field)


def is_text(fields: Sequence[str]) -> bool:
    """Whether a column holds words rather than numbers with a few faults."""
    present = [field for field in fields if field not in GAPS]
    return sum(map(looks_numeric, present)) < len(present) / 4


def is_row_numbers(fields: Sequence[str]) -> bool:
    first = int(fields[0]) if fields and fields[0] in ("0", "1") else None
    return first is not None and all(field == str(at) for at, field in enumerate(fields, first))


def is_varied(fields: Sequence[str]) -> bool:
    """Whether most fields differ, as ids do."""
    return len(set(fields) - {""}) > len(fields) / 2


def filled(fields: Sequence[str]) -> int:
    return len(fields) - fields.count("")


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(fields) for _, fields in rows if filled(fields) > 1)
    return max(widths, key=widths.__getitem__, default=1)
