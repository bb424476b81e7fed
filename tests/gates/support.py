import shlex

from tests.support import Project

TOKEN = "ghp_" + "".join(
    chr(97 + n * 7 % 26) + chr(65 + n * 5 % 26) + str(n % 10) for n in range(12)
)


class Gated(Project):
    def declare(self, gates, files=None):
        """Commit a `[gates]` table, then install the hooks."""
        self.commit({"handrail.toml": f"[gates]\n{gates}\n"} | (files or {}))
        return self.install()

    def install(self, *flags):
        return self.json("hooks", "install", "--yes", *flags)

    def script(self, name, text, mode=0o755):
        self.write({name: text})
        (self.root / name).chmod(mode)

    def stage(self, files):
        self.write(files)
        self.git("add", "--", *files)

    def try_commit(self, *flags, message="Change", code=0, **options):
        """What the commit printed."""
        argv = ("git", "commit", "-q", "--allow-empty", "-m", message, *flags)
        done = self.execute(*argv, code=code, **options)
        return done.out + done.err

    @property
    def log(self):
        """A file outside the repository, quoted for a shell, in which hooks leave their traces."""
        return shlex.quote(str(self.root.parent / "log"))

    def logged(self):
        path = self.root.parent / "log"
        return path.read_text().splitlines() if path.exists() else []

    def add_remote(self):
        self.git("init", "-q", "--bare", self.root.parent / "remote.git")
        self.git("remote", "add", "origin", self.root.parent / "remote.git")
