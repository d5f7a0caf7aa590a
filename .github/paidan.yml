# yaml-language-server: $schema=../schema/paidan.schema.json
# An example roster. Its logins are placeholders: no GitHub account can start with an underscore.
project: paidan
language: en
agents:
  lead: { role: controller, github: _controller-login_ }
  deputy: { role: deputy, github: _deputy-login_ }
  coder: { role: worker, github: _coder-login_, backup: refiner }
  refiner: { role: worker, github: _refiner-login_ }
  "checker-*": { role: verifier, github: _checker-login_ }
requireChecks: [test (20), test (22), test (24)]
