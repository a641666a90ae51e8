# Replicas behind nginx. Build the image first: docker build -t pantograph .
services:
  pantograph:
    image: ${PANTOGRAPH_IMAGE:-pantograph}
    deploy:
      replicas: 3
    environment:
      PANTOGRAPH_LOG__FORMAT: json
      # Out of the proxy's reach.
      PANTOGRAPH_SERVER__METRICS_LISTEN: 0.0.0.0:9090
    # Each replica takes half of its limit for jobs. Without one, each would count on half of the host.
    mem_limit: 2g
    # Longer than limits.queue_timeout and limits.processing_timeout together.
    stop_grace_period: 45s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  proxy:
    image: ${PROXY_IMAGE:-nginx:stable-alpine}
    entrypoint: [nginx, -e, stderr, -g, "daemon off;"]
    user: "101:101"
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    # Holds the uploads and replies in flight.
    tmpfs: ["/tmp:size=2g,mode=1777"]
    depends_on: [pantograph]
    stop_signal: SIGQUIT
    stop_grace_period: 45s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
