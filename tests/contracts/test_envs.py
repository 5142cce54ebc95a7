import pytest
from env_contract import EnvContract

import netgames as ng
from netgames.registry import ENVS


class TestEveryRegisteredEnv(EnvContract):
    @pytest.fixture(params=list(ENVS))
    def case(self, request):
        return request.param, {}

    def test_is_registered_under_its_own_name(self, case):
        assert ENVS[case[0]].name() == case[0]

    def test_the_headline_keeps_to_its_bound(self, case):
        env = ng.make(case[0])
        reports = ng.play(env, "uniform", runs=20, seed=0).last_reports
        if env.rules.headline != "welfare":
            assert 0 < reports[env.rules.headline].max() <= env.rules.headline_bound

    def test_documents_every_parameter(self, case):
        assert all(field.description for field in ENVS[case[0]].model_fields.values())
