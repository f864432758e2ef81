"""Against gunicorn: the recipe in docs/git.md, as written, and pushes that meet."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from .deployment import EXAMPLES, PATIENCE, ROOT, environment
from .programs import missing

ON_PULL_REQUEST, ON_MAIN, ON_SCHEDULE = re.findall(
    r"```sh\n(.*?)```", (ROOT / "docs" / "git.md").read_text().partition("## In CI")[2], re.DOTALL
)
COMMAND = "import sys; from flows_cms.client.cli import main; sys.exit(main())"


def test_the_recipe_keeps_a_repository_and_the_admin_in_step(site, tmp_path):
    if not shutil.which("git"):
        missing("git")
    site.manage("flows_import", EXAMPLES / "bike_repair.yaml", "--publish")
    key = site.manage(
        "flows_key", "create", "ci", "--bot=demo", "--edits", "--publishes=production"
    )
    server = site.serve()
    people = {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    env = environment(
        FLOWS_CMS_URL=f"{server.url}/api/", FLOWS_CMS_KEY=key.strip(), PYTHONPATH=ROOT, **people
    )

    def shell(script):
        command = f'flows-cms() {{ {shlex.join([sys.executable, "-c", COMMAND])} "$@"; }}\n{script}'
        options = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
        ran = subprocess.run(["bash", "-ec", command], timeout=PATIENCE, **options)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def job(script):
        return shell(f"rm -rf job; git clone -q origin job; cd job\n{script}")

    def served():
        return server.fetch("bike_repair").text

    shell("git init -q --bare -b main origin; git clone -q origin work")
    shell("cd work; flows-cms pull flows/shop; git add .; git commit -m Start")
    shell("cd work; git push -u origin HEAD:main")
    file = tmp_path / "work" / "flows" / "shop" / "bike_repair.yaml"
    original = file.read_text()

    def reworded(which, words):
        start = [*re.finditer(r"content: (>-\n +)?", original)][which].end()
        return f"{original[:start]}{words} {original[start:]}"

    file.write_text(reworded(0, "From git."))
    shell("cd work; git commit -am '-Reword $HOME'; git push")
    assert "+ From git." in job(ON_PULL_REQUEST)
    assert "From git." not in served()

    (tmp_path / "bike_repair.yaml").write_text(reworded(-1, "From staff."))
    site.manage("flows_import", tmp_path / "bike_repair.yaml", "--replace", "--publish")
    job(ON_MAIN)
    assert ("From git." in served(), "From staff." in served()) == (True, True)
    move = site.row("labelmove", note="-Reword $HOME")
    assert move["author"] == f"key 'ci', commit {shell('git -C work rev-parse HEAD')[:12]}"

    shell("cd work; git revert --no-edit HEAD; git push")
    job(ON_MAIN)
    assert ("From git." in served(), "From staff." in served()) == (False, True)

    job(ON_SCHEDULE)
    shell("cd work; git pull --no-rebase origin from-the-cms; flows-cms diff flows/shop")
    assert "From staff." in file.read_text()


def test_pushes_at_the_same_moment_all_hold(each_site):
    site = each_site
    site.manage("flows_import", EXAMPLES / "bike_repair.yaml")
    key = site.manage("flows_key", "create", "ci", "--bot=demo", "--edits").strip()
    server = site.serve()

    def ask(command, request):
        headers = {"Authorization": f"Bearer {key}"}
        response = server.request("POST", f"/api/drafts/{command}/", headers, json.dumps(request))
        assert response.status == 200, response.text
        return json.loads(response.body)["files"][0]

    pulled = ask("pull", {})

    def push(number):
        text = pulled["text"].replace(
            "\nnodes:\n", f"\nnodes:\n  new_{number}: {{task_messages: []}}\n"
        )
        ask(
            "push",
            {"bot": "demo", "files": {pulled["name"]: {"text": text, "base": pulled["base"]}}},
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(push, [0, 1, 2, 2]))
    assert sorted(re.findall(r"new_\d", ask("pull", {})["text"])) == ["new_0", "new_1", "new_2"]
