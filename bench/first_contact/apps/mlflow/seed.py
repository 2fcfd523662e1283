"""Writes a few experiments, runs and registered models to db.sqlite3 in the working folder."""

from mlflow import MlflowClient

RUNS = {
    "Churn forecast": [("churn-baseline", 3, 0.71), ("churn-deep-trees", 9, 0.78), ("churn-tuned", 6, 0.83)],
    "Invoice sorting": [("invoice-keywords", 2, 0.64), ("invoice-layout", 5, 0.88)],
    "Stock levels": [("stock-weekly", 4, 0.69)],
}
MODELS = {
    "churn-scorer": "Rates how likely a customer is to leave",
    "invoice-sorter": "Sends each invoice to its department",
    "stock-planner": "Suggests the weekly order",
}

client = MlflowClient("sqlite:///db.sqlite3", "sqlite:///db.sqlite3")
moment = 1_767_600_000_000
for experiment, runs in RUNS.items():
    number = client.create_experiment(experiment, artifact_location="artifacts")
    for name, depth, accuracy in runs:
        moment += 3_600_000
        run = client.create_run(
            number, start_time=moment, run_name=name, tags={"mlflow.user": "sam.sample"}
        ).info.run_id
        client.log_param(run, "depth", depth)
        client.log_metric(run, "accuracy", accuracy)
        client.set_terminated(run, end_time=moment + 90_000)
for name, description in MODELS.items():
    client.create_registered_model(name, description=description)
