import pytest

import stolp_core.training  # noqa: F401  (declares every kernel)
from stolp_core import kernels


@pytest.fixture(scope="session", autouse=True)
def _kernels_as_in_the_service():
    """A call that does not match a kernel's annotations fails here, as it would in the service."""
    kernels.load(kernels.SCORING + kernels.FITTING)
