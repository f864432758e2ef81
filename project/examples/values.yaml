# The demo's two shops, which share its flows. Fetch the second with ?variant=harbour.
values:
  shop: Spoke & Sprocket
  hours: nine to six, Tuesday to Saturday
  voice: alloy # No flow uses this one. A bot reads it from fetched.values.

variants:
  high_street:
    aliases: ["+15555550100"]
  harbour:
    aliases: ["+15555550101"]
    values:
      shop: Spoke & Sprocket Harbour
      hours: ten to four, every day
      voice: verse
