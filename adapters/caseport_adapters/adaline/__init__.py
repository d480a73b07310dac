"""Adaline's datasets."""

from caseport.kit import Adapter
from caseport_adapters.adaline.source import AdalineSource
from caseport_adapters.adaline.target import AdalineTarget
from caseport_adapters.adaline.workspace import MAX_TITLE, Workspace

adapter = Adapter(
    source=lambda name, context: AdalineSource(Workspace(context), name, context.options),
    target=lambda name, context: AdalineTarget(Workspace(context), name),
    datasets=lambda context: Workspace(context).summaries(),
    dataset_name=lambda title: title[:MAX_TITLE].strip(),
    variables=["ADALINE_API_KEY"],
    optional_variables=["ADALINE_PROJECT_ID", "ADALINE_BASE_URL"],
)
