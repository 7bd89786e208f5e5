"""A PyPI index, by the simple API in its JSON form."""

from harness.upstream.web_server import Call, Reply, WebServer, json_reply

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


class PypiIndex:
    def __init__(self, server: WebServer) -> None:
        self.url = f"{server.url}/simple/"
        self.versions: dict[str, list[str]] = {}
        server.routes["/simple/"] = self._project

    def _project(self, call: Call) -> Reply:
        name = call.path.split("/")[2]
        if name not in self.versions:
            return Reply(404)
        stem = name.replace("-", "_")
        wheels = (f"{stem}-{version}-py3-none-any.whl" for version in self.versions[name])
        files = [{"filename": wheel, "url": wheel, "hashes": {}} for wheel in wheels]
        project = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
        return json_reply(project, kind=SIMPLE_JSON)
