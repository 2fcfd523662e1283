"""What runners and hubs say to each other: the bodies of `/api/v1`."""
