site_name: netgames
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/reference.py]
exclude_docs: |
  reference.py
  __pycache__/
markdown_extensions: [pymdownx.superfences, tables]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start: index.md
  - tutorial.md
  - How to:
      - Bring a game: games.md
      - Train deep learners: deep.md
      - Run a study: studies.md
      - Add a learner: add-a-learner.md
      - Add an environment: add-an-environment.md
  - Playing:
      - play.md
      - stage-games.md
      - network_formation.md
      - adhoc.md
      - learners.md
  - Analysis:
      - solvers.md
      - verification.md
      - stability.md
      - dynamics.md
      - populations.md
  - Results:
      - leaderboard.md
      - performance.md
      - papers/rose.md
      - papers/wu.md
      - papers/smyrnakis.md
      - papers/chang.md
      - papers/shamma.md
  - Reference:
      - reference/environments.md
      - reference/learners.md
      - reference/deep-learners.md
      - limits.md
      - architecture.md
