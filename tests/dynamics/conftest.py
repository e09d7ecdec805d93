import numpy as np
import pytest

import graphdyn as gd


@pytest.fixture
def replays():
    """Check that a sweep's rows are the very runs that simulate gives, also in parts and from a file."""

    def check(network, folder, **options):
        for row in gd.sweep(network, trials=11, seed=3, workers=1, **options).iloc[[0, 5, 10]].itertuples():
            alone = gd.simulate(network, seed=row.seed, **options)
            np.testing.assert_array_equal(alone.states, row.run.states)
            assert alone.events.equals(row.run.events)
        parts = [part.states for part in gd.stream(network, seed=row.seed, chunk=7, **options)]
        np.testing.assert_array_equal(np.concatenate(parts), alone.states)
        alone.save(folder / "run.npz")
        loaded, onward = (
            gd.load(folder / "run.npz"),
            {"t_end": 1.5 * options["t_end"], "dt": options.get("dt")},
        )
        assert loaded.events.equals(alone.events)
        np.testing.assert_array_equal(
            gd.simulate(loaded.network, x0=loaded, **onward).states,
            gd.simulate(network, x0=alone, **onward).states,
        )

    return check
