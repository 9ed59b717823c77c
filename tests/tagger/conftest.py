import pytest
import torch
from transformers import BertForMaskedLM

from tests.tagger import tiny
from wiescrapy.tagger.export import export_tagger
from wiescrapy.tagger.training import train_tagger


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    torch.set_num_threads(1)  # tensors this small lose time to threads
    torch.manual_seed(0)
    return tiny.save(BertForMaskedLM(tiny.config()), tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train_tagger(tiny.sentences(240), folder, tiny.options(encoder))
    return folder


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export_tagger(trained, folder)
    return folder
