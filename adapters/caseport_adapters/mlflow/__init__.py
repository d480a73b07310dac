"""MLflow's evaluation datasets. They are a source only: MLflow merges cases that share an input."""

from caseport.kit import Adapter, StoredSource
from caseport_adapters.mlflow.records import Records
from caseport_adapters.mlflow.server import Server

adapter = Adapter(
    source=lambda name, context: StoredSource("mlflow", name, Records(Server(context), name)),
    datasets=lambda context: [found.summary for found in Server(context).datasets()],
    variables=["MLFLOW_TRACKING_URI"],
    optional_variables=[
        "MLFLOW_TRACKING_TOKEN",
        "MLFLOW_TRACKING_USERNAME",
        "MLFLOW_TRACKING_PASSWORD",
        "MLFLOW_WORKSPACE",
    ],
)
