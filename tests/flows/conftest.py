import pytest
from support.customers import write_customers
from support.flows import working_in

import foldwise


@pytest.fixture(scope="session")
def customers_model(tmp_path_factory, shared_servers):
    """The folder of a linear model of `spend`."""
    with working_in(tmp_path_factory.mktemp("model"), shared_servers):
        table = write_customers("customers.csv", 600)
        return foldwise.train(table, "spend", models="linear", overrides=["explain=none"]).model_uri
