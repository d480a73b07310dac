"""Local files, standard input and open files."""

from caseport.kit import Adapter
from caseport_adapters.files.source import FileSource

adapter = Adapter(source=FileSource)
