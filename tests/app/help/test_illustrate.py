"""Every kernel gets a page, and a program that shows it."""

import pytest

from pixloom.app.help import pages
from pixloom.app.help.illustrate import of_kernel
from pixloom.app.help.uses import SAMPLES
from pixloom.runtime.documents.registry import registry
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.language.docstrings import shown_with
from pixloom.runtime.model.describe import describe_kernel
from tests.support import long_but, write_kernels


def test_every_kernel_has_a_page_and_asks_for_samples_and_values_that_exist():
    kernels = {name: describe_kernel(kernel) for name, kernel in registry().kernels.items()}
    for name, kernel in registry().kernels.items():
        page = pages.kernel_page(kernels[name], kernels, "")
        assert all(f"<b>{parameter}</b>" in page for parameter in kernel.signature.parameters)
        wanted, parameters = shown_with(kernel.function.__doc__), kernel.signature.parameters
        params = {key: parameters[key].parse(wanted[key]) for key in wanted if key in parameters}
        for key in wanted.keys() - params.keys():
            defaults = {key: each.default for key, each in parameters.items()}
            assert wanted[key] in SAMPLES and key in kernel.signature_for(defaults | params).inputs


@pytest.mark.parametrize(
    "name", long_but(["read_camera", "rectify_plane", "laplacian_reconstruct"], "read_camera")
)
def test_a_kernel_that_needs_a_file_or_another_kernel_s_results_is_shown(tmp_path, name):
    illustration = of_kernel(name, Workspace(tmp_path))
    assert illustration.after and illustration.remark.startswith("On a sample")


def test_a_table_of_shapes_is_drawn_and_listed(tmp_path):
    illustration = of_kernel("find_points", Workspace(tmp_path))
    (figure,) = illustration.after
    assert figure.png and figure.png != illustration.before[0].png
    assert figure.text.splitlines()[1] == "x\ty"


@pytest.mark.parametrize(
    ("docstring", "body", "remark"),
    [
        ("Fails.", "raise ValueError('needs a fish')", "needs a fish"),
        ("Odd.\n\n    Shown with: 3 +", "return src", "needs the form name=value"),
    ],
)
def test_a_kernel_that_cannot_be_shown_says_why(tmp_path, docstring, body, remark):
    head = "@px.kernel\ndef own(src: px.Image[px.u8]) -> px.Image[px.u8]:"
    write_kernels(tmp_path, f'{head}\n    """{docstring}\n    """\n    {body}\n')
    illustration = of_kernel("workspace:own", Workspace(tmp_path))
    assert remark in illustration.remark and not illustration.after
