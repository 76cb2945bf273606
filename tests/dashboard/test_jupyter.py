import os

import nbformat
from browsing import Server, Visitor

CELLS = [
    'import kmesn\nexplorer = kmesn.explore("japanese_vowels")\nexplorer',
    'print("leakage is", explorer.fit().leakage)',
    'explorer.view("reservoir")',
]


def test_explorer_responds_in_jupyterlab_and_hands_its_model_back(browser, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "explore.ipynb")
    options = (
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--IdentityProvider.token=test"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    )
    private = {
        f"JUPYTER{name}_DIR": str(tmp_path / name)
        for name in ("_CONFIG", "_RUNTIME", "LAB_WORKSPACES")
    }
    path = "lab/tree/explore.ipynb?token=test"
    with Server("jupyter-lab", *options, path=path, cwd=tmp_path, env=os.environ | private) as lab:
        visitor = Visitor(browser, lab.url, (1600, 1200))
        visitor.sees("Idle")

        def run(number):
            visitor.page.locator(".jp-Cell .cm-content").nth(number).click()
            visitor.page.keyboard.press("Control+Enter")

        run(0)
        before = visitor.tile("KM-ESN").locator("..").inner_text()
        visitor.slider("Leakage").press("End")
        visitor.tile("KM-ESN").locator("..").filter(has_not_text=before.split()[-1]).wait_for()
        run(1)
        visitor.sees("leakage is 1.0")
        run(2)
        visitor.tile("Saturated neurons").wait_for()
        visitor.page.screenshot(path=tmp_path / "lab.png")
        visitor.page.close()
    assert [p for p in visitor.problems if p.startswith("outside")] == []
