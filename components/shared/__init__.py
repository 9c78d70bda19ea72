"""What all pages share: the address, the visitor, small views, and jobs in progress."""
