import os

import nbformat
import numpy as np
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

        reconnections = []
        visitor.page.on("websocket", lambda socket: reconnections.append(socket))
        for name, n_rows in (("small", 8_000), ("large", 100_000)):  # 1 MB and 12 MB
            table = np.random.default_rng(0).normal(size=(n_rows, 5))
            np.savetxt(tmp_path / f"{name}.csv", table, header="a b c d target", comments="")
            visitor.upload(tmp_path / f"{name}.csv")
            visitor.sees(f"{n_rows:,} frames")
        np.save(tmp_path / "limit.npy", np.random.default_rng(0).random((990, 250, 100)))
        visitor.upload(tmp_path / "limit.npy")
        visitor.sees("247,500 frames")
        assert reconnections == []
        saved = visitor.download("Save “How long are the sequences?” as CSV", tmp_path)
        assert "990" in saved.read_text()
        visitor.page.close()
    assert [p for p in visitor.problems if p.startswith("outside")] == []
