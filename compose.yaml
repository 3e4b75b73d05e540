services:
  tilewright:
    build: .
    ports:
      # Drop the address to publish the tiles beyond this machine.
      - 127.0.0.1:3000:3000
    volumes:
      - ./data:/data:ro
      - state:/state
    environment:
      # Each is passed on only if it is set in the shell or in .env.
      - TILEWRIGHT_READ_TOKEN
      - TILEWRIGHT_WRITE_TOKEN
      - TILEWRIGHT_CORS
      - TILEWRIGHT_PUBLIC_URL
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    # Longer than the 25 s that the server gives to requests in flight.
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  state:
