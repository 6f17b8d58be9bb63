# The node that served this file.
HOME = {"url": "http://127.0.0.1:8080", "domain": ""}
