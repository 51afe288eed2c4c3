"""`ooc-diffcorr report`."""

import click

from ooc_diffcorr.errors import UserError


@click.command("report")
@click.argument("source", metavar="RESULT_DIR")
@click.option(
    "-o", "--output", metavar="DIR", help="Folder or URL to write to.  [default: RESULT_DIR]"
)
@click.option("--xlsx", is_flag=True, help="Also write the tables as results.xlsx.")
@click.option(
    "--graphml", is_flag=True, help="Also write the pairs as network.graphml, for Cytoscape."
)
def command(source: str, output: str | None, xlsx: bool, graphml: bool) -> None:
    """Write report.html from the saved results of a run or of one analysis."""
    from ooc_diffcorr.analysis.folder import write_files
    from ooc_diffcorr.analysis.results import NETWORK, REPORT, WORKBOOK
    from ooc_diffcorr.report import exports
    from ooc_diffcorr.workflow.reading import read_contents
    from ooc_diffcorr.workflow.within import WithinResult

    contents, target = read_contents(source), output or source
    if isinstance(contents, WithinResult):
        if xlsx or graphml:
            raise UserError(
                f"{source} holds several results. Name one of its subfolders to export."
            )
        writers = {REPORT: contents.overview_writer()}
    else:
        writers = {REPORT: exports.report_writer(contents)}
        if xlsx:
            writers[WORKBOOK] = exports.workbook_writer(contents)
        if graphml:
            writers[NETWORK] = exports.network_writer(contents)
    write_files(target, writers)
    for name in writers:
        click.echo(f"Wrote {target.rstrip('/')}/{name}.")
