"""The live view as a web page. Only a run that asks for one imports the server."""
