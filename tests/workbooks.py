"""Writing xlsx workbooks in tests, with no more XML than a reader needs."""

import io
import zipfile
from datetime import date
from xml.sax.saxutils import escape

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(**sheets):
    """Each sheet is its rows: lists of text, numbers, dates and None."""
    return packed(parts(**sheets))


def parts(**sheets):
    numbered = list(enumerate(sheets, 1))
    names = "".join(f'<sheet name="{name}" sheetId="{i}" r:id="s{i}"/>' for i, name in numbered)
    links = "".join(
        f'<Relationship Id="s{i}" Type="{RELATION}/worksheet" Target="worksheets/{i}.xml"/>' for i, _ in numbered
    )
    root = f'<Relationship Id="w" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>'
    return {
        "_rels/.rels": f"<Relationships>{root}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATION}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    } | {f"xl/worksheets/{i}.xml": _sheet(sheets[name]) for i, name in numbered}


def packed(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _sheet(rows):
    lines = (
        f'<row r="{i}">' + "".join(_cell(f"{chr(65 + k)}{i}", value) for k, value in enumerate(row)) + "</row>"
        for i, row in enumerate(rows, 1)
    )
    return f"<worksheet><sheetData>{''.join(lines)}</sheetData></worksheet>"


def _cell(place, value):
    if value is None:
        return f'<c r="{place}"/>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, date):
        return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'
