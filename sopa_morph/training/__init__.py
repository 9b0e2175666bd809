"""One job: build the model, fit it and write the run."""
