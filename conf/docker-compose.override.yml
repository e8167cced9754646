# Put this beside DLU's docker-compose.yml, and build the image as conf/Dockerfile says.
# It is for a DLU whose master does not launch a UGC server, and uses the same .env file.
# If DLU's own file gives "invalid interpolation format", see docs/install.md.
services:
  darkflameugc:
    image: ugc-server
    restart: unless-stopped
    networks:
      - darkflame
    depends_on:
      # Healthy once its master has set itself up. Until it has made its tables, we exit and are restarted.
      darkflameserver:
        condition: service_healthy
    volumes:
      - ${HOST_CONFIG_DIR:-./server/config}:/app/configs/:ro
      - ${CLIENT_PATH:-./client}:/app/luclient:ro
      - ${HOST_RESSERVER_LOCATION:-./server/res}:/app/resServer/
      - ${HOST_DUMP_FOLDER:-./server/dump}:/app/dump/
      - ${HOST_LOGS_DIR:-./server/logs}:/app/logs/
      - ${HOST_UGC_DIR:-./server/ugc}:/app/ugc/
    environment:
      - CLIENT_LOCATION=/app/luclient
      - DLU_CONFIG_DIR=/app/configs
      - DUMP_FOLDER=/app/dump
      - DATABASE_TYPE=mariadb
      - MYSQL_HOST=darkflamedb
      - MYSQL_DATABASE=${MARIADB_DATABASE:-darkflame}
      - MYSQL_USERNAME=${MARIADB_USER:-darkflame}
      - MYSQL_PASSWORD=${MARIADB_PASSWORD:?error}
      - EXTERNAL_IP=${EXTERNAL_IP:-localhost}
      - MASTER_LINK=off
      # The console is on only if UGC_CONSOLE_KEY is set in .env.
      - CONSOLE_LISTEN=${UGC_CONSOLE_KEY:+0.0.0.0:2009}
      - CONSOLE_KEY=${UGC_CONSOLE_KEY:-}
    ports:
      - "2008:2008"
      - "127.0.0.1:2009:2009"
