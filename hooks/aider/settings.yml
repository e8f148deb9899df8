load: .aider.snowball.load
notifications: true
notifications-command: echo null | git-snowball hook aider stop 2>/dev/null || true
