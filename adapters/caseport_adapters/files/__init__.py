"""Files, folders, URLs and Python objects as sources, and exports as targets."""

from caseport.kit import Adapter
from caseport_adapters.files.helpdesks import SETTINGS
from caseport_adapters.files.source import FileSource
from caseport_adapters.files.target import FileTarget, file_name

adapter = Adapter(source=FileSource, target=FileTarget, dataset_name=file_name, settings=SETTINGS)
