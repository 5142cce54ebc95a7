import pytest
from env_contract import EnvContract

from netgames.registry import ENVS


class TestEveryRegisteredEnv(EnvContract):
    @pytest.fixture(params=list(ENVS))
    def case(self, request):
        return request.param, {}

    def test_is_registered_under_its_own_name(self, case):
        assert ENVS[case[0]].name() == case[0]

    def test_documents_every_parameter(self, case):
        assert all(field.description for field in ENVS[case[0]].model_fields.values())
