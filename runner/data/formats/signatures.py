"""Know a binary file by its first bytes: one that we read, or one that we can only name."""

import mmap
import re
import zipfile
from pathlib import Path

from runner.data.formats.streams import damage_named
from runner.errors import DataError

LENGTH = 512
FORMATS = "Tables can be CSV, TSV, Excel, Parquet, Feather, JSON Lines, ARFF, Stata, SPSS or SAS."

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAS = rb"\x00{12}\xc2\xea\x81"
_READ = {
    "parquet": rb"PAR1\x15",
    "feather": rb"ARROW1\x00\x00|FEA1\x00|\xff{4}..[\x00-\x7f]\x00",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]@\(#\)",
    "spss portable": rb".{0,400}ASCII SPSS PORT FILE|.{400,}SPSSPORT",
    "sas": _SAS + rb"\x60",
    "sas transport": rb"HEADER RECORD\*{7}LIB(RARY|V8  ) HEADER RECORD",
    "workbook": re.escape(_COMPOUND),
    "zip": re.escape(_ZIP),
}

_EXPORT = "Save its table as CSV or Parquet."
UNLOCK = "Open it with its password, and save a copy without one."
_FROM_R = 'In R, save the table with write.csv(table, "table.csv", row.names = FALSE).'
_PICKLE = (
    "a Python pickle, which is never opened, as that can run code",
    'If you trust it, load it yourself and save the table with frame.to_parquet("table.parquet").',
)
_WORD = ("a Word document, not a table", "Copy its table into a spreadsheet.")
_SLIDES = ("a PowerPoint presentation, not a table", "Copy its table into a spreadsheet.")
_NOT_READ = {
    rb"RD[XAB][23]\n": ("an R workspace (RData), which is not read", _FROM_R),
    rb"[XB]\n(\x00{3}[\x02\x03]|[\x02\x03]\x00{3})|A\n[23]\n\d{6}\n\d{6}\n": (
        "an R object (RDS), which is not read",
        _FROM_R,
    ),
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"MATLAB \d\.\d MAT-file": (
        "a MATLAB file, which is not read",
        'In MATLAB, save the table with writetable(table, "table.csv").',
    ),
    rb"\x89HDF\r\n|CDF[\x01\x02\x05]": ("an HDF5 or NetCDF file, which is not read", _EXPORT),
    rb"\x93NUMPY": ("a NumPy array, which has no column names", _EXPORT),
    rb"ORC[\x00-\x08\x0e-\x1f]|Obj\x01": ("an ORC or Avro file, which is not read", _EXPORT),
    rb"%PDF-": ("a PDF document, not a table", "Copy its table into a spreadsheet."),
    rb"\{\\rtf": _WORD,
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}\x36": (
        "an image, not a table",
        FORMATS,
    ),
    rb"SQLite format 3\x00": (
        "an SQLite database, which is read by a query",
        "In place of dataset.path, set dataset.url=sqlite:///PATH and "
        "'dataset.sql=SELECT * FROM name'.",
    ),
    rb".{8}DUCK.\x00{7}": ("a DuckDB database, which is not read as a file", _EXPORT),
    rb"\x00\x01\x00\x00Standard (Jet|ACE) DB": ("an Access database, which is not read", _EXPORT),
    rb".{257}ustar[\x00 ]|7z\xbc\xaf|Rar!\x1a": (
        "a tar, 7z or RAR archive",
        "Unpack the table that you need.",
    ),
    _SAS + rb"\x63": ("a SAS catalogue of formats, not a table", "Give the sas7bdat file."),
    rb"\*\*COMPRESSED\*\* ": (
        "a SAS CPORT file, which only SAS reads",
        "Open it with PROC CIMPORT, and give the sas7bdat file.",
    ),
    rb".{8}ENCRYPTEDSAV": ("an SPSS file that is locked with a password", UNLOCK),
    rb"PARE.[\x00-\x08]": (
        "an encrypted Parquet file",
        "Save a copy without encryption.",
    ),
}
_NOT_READ_IN_ZIP = {
    "word/document.xml": _WORD,
    "ppt/presentation.xml": _SLIDES,
    "Index/Document.iwa": ("a Numbers or Pages document, which is not read", "Export it as CSV."),
}
_NOT_READ_IN_COMPOUND = {
    "EncryptedPackage": ("a workbook or document that is locked with a password", UNLOCK),
    "WordDocument": _WORD,
    "PowerPoint Document": _SLIDES,
}
_ODF_PARTS = "META-INF/manifest.xml"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def _refusal(name: str, what: str, remedy: str) -> DataError:
    return DataError(f"{name} is {what}.", remedy)


def format_of_bytes(start: bytes, name: str) -> str | None:
    """None for what may be text. Raises for a format that we don't read."""
    for pattern, (what, remedy) in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise _refusal(name, what, remedy)
    return next(
        (key for key, pattern in _READ.items() if re.match(pattern, start, re.DOTALL)), None
    )


def format_of(path: Path) -> str | None:
    """None for what may be text or compressed. Raises for a format that we don't read."""
    with path.open("rb") as file:
        format = format_of_bytes(file.read(LENGTH), path.name)
    if format == "zip":
        return _format_of_zip(path)
    if not format and path.suffix.lower() in (".pkl", ".pickle", ".joblib"):
        raise _refusal(path.name, *_PICKLE)  # Some kinds have no signature.
    return format


def _format_of_zip(path: Path) -> str | None:
    with damage_named(path.name, ValueError), zipfile.ZipFile(path) as archive:
        members = set(archive.namelist())
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise DataError(f"{path.name} is locked with a password.", "Unpack it first.")
        if _ODF_PARTS in members:
            with archive.open(_ODF_PARTS) as parts:
                _check_open_document(parts.read(2**16), path.name)
    for member, (what, remedy) in _NOT_READ_IN_ZIP.items():
        if member in members:
            raise _refusal(path.name, what, remedy)
    return "workbook" if members & _WORKBOOK_PARTS else None


def _check_open_document(parts: bytes, name: str) -> None:
    if b"encryption-data" in parts:
        raise DataError(f"{name} is locked with a password.", UNLOCK)
    if b"opendocument.spreadsheet" not in parts and b"opendocument.text" in parts:
        raise _refusal(name, "a text document, not a table", _WORD[1])


def refuse_other_office_file(path: Path) -> None:
    """For a file that failed to open as a workbook: name it, if it is something else."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for stream, (what, remedy) in _NOT_READ_IN_COMPOUND.items():
            if content[:4] == _COMPOUND and content.find(stream.encode("utf-16-le")) >= 0:
                raise _refusal(path.name, what, remedy)
