# Notes and queries for measuring search. Model-written and model-labelled; every note is fiction.
# Each query stands under the one note that answers it. Of a note's queries, the first uses its words, the second asks
# in other words, and a third is in the other language. Notes with no queries are near misses.

- title: Redis cache migration
  body: |
    We agreed on Friday to move the session cache from the single Redis box to a three-node cluster.

    For one week the app writes to both and reads from the old one. If the hit rate drops under 90%, flip the flag back. Keys with no TTL must be found first, or they will fill the new nodes.
  queries: [redis cluster ttl, how do we undo the move if the new session store performs badly, 缓存搬到集群时怎么回退]
- title: Postgres slow query
  body: |
    The orders page took nine seconds. EXPLAIN showed a sequential scan over four million rows, because the filter wraps created_at in date().

    A composite index on (customer_id, created_at) and a plain range condition brought it to 40 ms.
  queries: [composite index created_at, why was the list of purchases so sluggish]
- title: Postgres backups
  body: |
    A full dump runs every night at 02:00 and goes to the object store; WAL segments are shipped every minute. We keep thirty days.

    Once a quarter, restore to a scratch machine and count the rows. The last drill took 50 minutes.
  queries: [WAL restore drill, how long does it take to recover the database after a disaster]
- title: Certificate outage, 3 March
  body: |
    The site was down for 47 minutes because the TLS certificate expired. The renewal job had been failing silently since the DNS provider changed its API.

    Actions: alert 14 days before expiry, and page someone when the job fails twice.
  queries: [tls expired, what caused the website to go offline in spring, 证书过期导致的故障]
- title: Sourdough
  body: |
    500 g strong flour, 360 g water, 100 g starter, 10 g salt. Fold four times in two hours, then leave in the fridge overnight.

    Bake in the cast-iron pot at 240 °C, twenty minutes with the lid and twenty without.
  queries: [starter flour fold, oven temperature for homemade bread]
- title: Weeknight dal
  body: Rinse a cup of red lentils and simmer with turmeric for twenty minutes. Fry cumin, garlic and chilli in butter and pour it over. Freezes well. Serve with rice or flatbread.
  queries: [lentils cumin, quick vegetarian indian dinner]
- title: Lisbon in May
  body: |
    Flight TP1351 lands at 14:20. The guesthouse in Alfama has no lift, so pack light.

    Take the early train to Sintra on Tuesday, before the crowds. Buy the custard tarts in Belém, and skip tram 28 at midday.
  queries: [TP1351, portugal holiday plans, 葡萄牙旅行安排]
- title: Knee physio
  body: |
    The pain under the kneecap comes from weak hips, she says. Three times a week: clamshells, side planks, slow step-downs.

    No running downhill for six weeks. Cycling is fine if the saddle is high enough.
  queries: [clamshells planks, exercises to recover from my leg injury]
- title: Half marathon plan
  body: Twelve weeks, four runs a week. Intervals on Tuesday, tempo on Thursday, the long run on Sunday growing from 10 to 19 km. Taper for the last ten days. The goal is 1:55.
  queries: [tempo intervals taper, what finishing time am I aiming for in the race]
- title: Flat lease
  body: |
    Rent is £1,350, due on the first. The deposit of five weeks is held in a protection scheme.

    Either side can end the tenancy with two months' notice after month six. No pets without the landlord's written consent.
  queries: [deposit landlord, can I keep a dog in my apartment, 租约允许养宠物吗]
- title: Boiler
  body: When the display shows F22 the water pressure is too low. Open the two grey taps underneath until the gauge reads 1.5 bar, close them, and hold reset. The yearly service is due in October.
  queries: [F22, heating stopped working and shows an error code]
- title: Car
  body: Oil and filter changed at 61,200 km. The front brake pads have 4 mm left, so replace them before winter. Tyres take 2.3 bar. Insurance renews on 9 August.
  queries: [brake pads, vehicle maintenance history]
- title: Tax return
  body: File online by 31 January. Gather the freelance invoices, bank interest and charity receipts. A share of broadband and electricity counts as an expense for the days worked at home.
  queries: [freelance invoices receipts, what can I deduct for my home office]
- title: Pension and savings
  body: Keep six months of spending in cash. Everything else goes monthly into a global index fund with fees under 0.2%. Rebalance each April to 80% shares and 20% bonds, and do not look in between.
  queries: [rebalance bonds, how I invest for retirement]
- title: One-to-one with Priya
  body: |
    She wants to reach senior level by autumn and feels that her work on billing is invisible.

    We agreed that she leads the next design review and mentors the intern. I will collect feedback from two other teams.
  queries: [priya feedback, which colleague is hoping for a promotion]
- title: Backend interview loop
  body: Four stages - a phone screen, a take-home capped at two hours, a system design talk, and a chat about values. Every interviewer scores alone before the debrief. Reply to candidates within three days.
  queries: [take-home debrief, our process for hiring engineers]
- title: Git rescue
  body: After a bad reset or rebase, `git reflog` lists where HEAD has been. Branch from the entry that you want. To find the commit that broke a test, use `git bisect run`.
  queries: [reflog, get back commits that I lost by accident]
- title: Smaller Docker images
  body: A multi-stage build took the image from 1.2 GB to 140 MB. Copy the lock file and install dependencies before copying the source, so that the layer stays cached. Add a .dockerignore.
  queries: [multi-stage dockerignore, reduce container size]
- title: Tomatoes
  body: Sow indoors in March and plant out after the last frost. Pinch out side shoots weekly. Black patches at the bottom of the fruit mean uneven watering, not disease.
  queries: [side shoots frost, when to start growing vegetables from seed]
- title: Sleep
  body: No coffee after noon, no screens after ten, the bedroom at 18 degrees. If I am still awake after twenty minutes, get up and read. The same alarm at weekends helped the most.
  queries: [bedroom alarm weekends, tips against insomnia, 失眠怎么办]
- title: Pour-over coffee
  body: 15 g of beans to 250 g of water at 94 degrees. Bloom for forty seconds and finish by three minutes. If it tastes sour, grind finer; if bitter, coarser.
  queries: [bloom grind, my morning brew is too acidic]
- title: Mum's 70th
  body: Saturday 12 June, the back room at the Anchor, 28 guests. Tom brings the photo album. Order a lemon cake with no nuts, because of Aunt Jo's allergy. It is a surprise.
  queries: [lemon cake guests, birthday party for my mother]
- title: Home Wi-Fi
  body: The signal in the attic was poor until the second access point went on a cable. Use channel 36. Visitors and the smart plugs are on a separate network. The router's admin page is at 192.168.8.1.
  queries: [192.168.8.1, weak internet connection upstairs]
- title: Pricing decision
  body: We drop the free tier in favour of a 14-day trial. Teams pay $12 a seat, with two months off for paying yearly. Existing customers keep their price for a year.
  queries: [free tier trial, how much will the subscription cost]
- title: Redis commands
  body: SCAN instead of KEYS in production. MEMORY USAGE shows the size of one key. MONITOR slows the server, so stop it soon. SLOWLOG GET lists slow commands.
- title: Friday stand-up
  body: The billing page is in review. The intern starts on Monday. The database upgrade waits for the new disks. Nobody is blocked.
- title: Shopping
  body: Flour, rice, butter, garlic, coffee beans, tomatoes, light bulbs, dog treats for next door, a birthday card.
- title: Packing list
  body: Passport, charger, adapter, running shoes, rain jacket, a book for the train, earplugs for the flight.

- title: 消息队列选型
  body: |
    对比了 Kafka 和 RabbitMQ。订单事件每秒约两万条，而且需要回放历史数据，最后决定用 Kafka。

    分区按用户 ID 划分以保证顺序。消费端必须做幂等，因为同一条消息可能投递多次。
  queries: [kafka 幂等, 重复收到同一个事件该怎么处理, why did we choose Kafka]
- title: 线上内存泄漏排查
  body: |
    支付服务每隔三天就被系统杀掉一次。抓了堆快照，发现一个全局字典一直保存请求对象，从不清理。

    改成有上限的 LRU 之后，占用稳定在 600MB 左右。
  queries: [堆快照, 程序越跑越占资源最后崩溃的原因]
- title: 发布流程
  body: 每周二、周四下午上线。先灰度百分之五的流量，观察半小时，错误率没有上升再全量。节假日前一天封版。出问题先回滚，再查原因。
  queries: [灰度 回滚, 新版本什么时候可以部署到生产环境]
- title: 红烧肉
  body: 五花肉切块，冷水下锅焯一下。小火把冰糖炒成琥珀色，下肉翻炒，加黄酒、生抽、八角和开水，炖一个小时，最后大火收汁。
  queries: [冰糖 八角, 猪肉怎么做才好吃, braised pork recipe]
- title: 包饺子
  body: 一斤面粉配半斤水，醒四十分钟。韭菜切好先拌油，就不会出水，再加炒鸡蛋和虾皮。水开后点三次凉水。吃不完的撒上干粉冻起来。
  queries: [韭菜鸡蛋, 调馅时如何防止蔬菜变得湿答答]
- title: 云南行程
  body: |
    十月三日飞昆明，转高铁到大理，环洱海骑行两天。

    之后去丽江和香格里拉。那边海拔三千多米，头一天别洗澡、别剧烈运动，提前买好氧气瓶。
  queries: [洱海, 国庆出游怎样预防高原反应]
- title: 日本签证材料
  body: 护照原件、两寸白底照片、在职证明、近一年的银行流水。必须通过旅行社代办，大约七个工作日出签。单次签有效期三个月。
  queries: [在职证明 流水, 去东京之前要办哪些手续, documents needed for a Japanese visa]
- title: 体检结果
  body: 低密度脂蛋白 3.9，偏高；尿酸 460；轻度脂肪肝。医生建议少喝酒，少吃内脏和海鲜，减重五公斤，半年后复查。
  queries: [尿酸, 我的胆固醇正常吗]
- title: 宝宝发烧护理
  body: 超过 38.5 度并且精神不好时再用布洛芬，两次至少间隔六小时。多喂水，不要捂汗，也不要用酒精擦身。持续三天或出现抽搐要马上去医院。
  queries: [布洛芬 间隔, 孩子体温很高该吃什么药, what to do when the baby has a fever]
- title: 房贷
  body: 商业贷款还剩八十六万，利率 3.6%，等额本息，每月十五号扣款。提前还款要在手机银行预约，满一年免违约金。选择缩短年限更省利息。
  queries: [等额本息, 买房借的钱早点还清划算吗]
- title: 装修备忘
  body: 卫生间防水刷到一米八，闭水试验做满四十八小时。厨房台面多留四个插座。瓷砖多买百分之五备用。尾款等验收合格再付给工长。
  queries: [闭水试验, 浴室怎样避免漏到楼下]
- title: 猫咪档案
  body: 团子，三岁，已绝育，体重四点八公斤。每年五月打猫三联和狂犬疫苗，每三个月驱虫一次。对鸡肉过敏，只能吃鱼肉配方的粮。
  queries: [驱虫, 家里的宠物不能吃什么]
- title: 报销规定
  body: 出差住宿一线城市每晚不超过五百元，餐补每天一百元。高铁限二等座。发票抬头写公司全称，回来后三十天内在系统里提交。
  queries: [发票抬头, 去外地办公住酒店最多能花多少钱]
- title: 年假和调休
  body: 入职满一年有五天带薪年假，满十年有十天。没休完的可以顺延到次年三月底。周末加班可以换调休，需要主管提前批准。
  queries: [调休 批准, 今年剩下的假期会不会作废]
- title: 用户访谈小结
  body: 访谈了八位店主。六位提到注册步骤太多，在上传营业执照那一步就放弃了。大家最想要的功能是库存不足时自动提醒。
  queries: [营业执照, 客户为什么没开完账号就流失了]
- title: 雅思备考
  body: 目标总分七分，口语最弱。每天精听二十分钟，背五十个单词；每周写两篇大作文，找外教模拟一次面试。考试定在四月十八日。
  queries: [精听 作文, 英语学习计划]
- title: 《三体》读后感
  body: 最震撼的是黑暗森林法则：每个文明都是带枪的猎人，暴露位置就会被消灭。人物写得比较单薄，但想象力惊人。第二部最好看。
  queries: [黑暗森林, 关于外星人的科幻小说, thoughts on a science fiction novel]
- title: 摄影笔记
  body: 拍星空要用三脚架，光圈开到最大，快门二十秒，ISO 3200，手动对焦到无穷远。避开满月和城市灯光，保存 RAW 格式。
  queries: [光圈 快门, 晚上照银河相机怎么设置]
- title: 绿萝和多肉
  body: 绿萝叶子发黄多半是水浇多了，等土干透再浇。多肉要晒足太阳，夏天注意通风遮阴。春秋两季每月施一次薄肥。
  queries: [多肉 通风, 室内植物快养死了怎么救]
- title: 婚礼筹备
  body: 酒店订在九月二十日中午，十八桌，定金已付两万。司仪和跟拍还没定。请柬八月初发出，伴手礼选茶叶和喜糖。
  queries: [司仪 请柬, 结婚摆酒是哪一天]
- title: 搬家清单
  body: 提前一周约货车，纸箱按房间编号。宽带要办移机，水电燃气拍照抄表。快递和银行卡的地址记得改，钥匙交还中介。
  queries: [宽带移机, 换住处之前要做哪些事]
- title: 账号安全
  body: 所有网站用不同的密码，统一存进密码管理器。邮箱和网银开启两步验证，恢复码打印出来放在抽屉里。短信里的链接一律不点。
  queries: [两步验证, 如何防止被盗号和钓鱼]
- title: 学游泳
  body: 蛙泳的口诀是划手腿不动，收手再收腿。换气时别把头抬得太高，在水下把气吐完。现在能连续游两百米，下个月开始学自由泳。
  queries: [蛙泳 换气, 在泳池里总是呛水喘不上来]
- title: 爸爸的用药
  body: 氨氯地平每天早上一片，不能和西柚一起吃。二甲双胍随餐服用。早晚各量一次血压并记下来，每月十号去社区医院开药。
  queries: [二甲双胍, 父亲的糖尿病和高血压怎么控制]
- title: 周会记录
  body: 支付服务本周没有故障。订单页面改版下周上线。新同事周一入职，需要提前申请账号。团建时间待定。
- title: 买菜
  body: 五花肉、鸡蛋、面粉、生抽、西柚、猫粮、垃圾袋，顺路取快递。
- title: 今年的目标
  body: 读十二本书，存下五万元，每周运动三次，带父母旅行一次，少熬夜。
- title: 常用电话
  body: 物业在一号楼一层，工作日九点上班。社区医院周末只开半天。银行和燃气公司的客服电话贴在冰箱上。
