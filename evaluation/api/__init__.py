"""The REST API. It parses a call, checks the role, and hands over to the services that the pages use."""
